package directory

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"syscall"
)

// The umask decides who else may read.
const (
	fileMode   = 0o666
	folderMode = 0o777
)

// makeRoot creates a folder and its parents, so that they outlast a power cut.
func makeRoot(name string) error {
	parent := filepath.Dir(name)
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) || parent == name {
		return err
	}
	if err := makeRoot(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(name, folderMode); err != nil {
		return err
	}
	return SyncFolder(parent)
}

// syncFolders syncs each folder and all that lie above it, once.
func syncFolders(root *os.Root, folders ...string) error {
	synced := map[string]bool{}
	for _, folder := range folders {
		for folder = path.Clean(folder); !synced[folder]; folder = path.Dir(folder) {
			if err := syncFolder(root.Open(folder)); err != nil {
				return err
			}
			synced[folder] = true
		}
	}
	return nil
}

// SyncFolder makes the names in a folder outlast a power cut, where its file system can.
func SyncFolder(name string) error { return syncFolder(os.Open(name)) }

// syncFolder takes the result of opening one.
func syncFolder(folder *os.File, err error) error {
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some file systems have no way to do it, and no need.
	if err := folder.Sync(); runtime.GOOS != "windows" && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func create(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
}

func syncAndClose(file *os.File) error { return errors.Join(file.Sync(), file.Close()) }

func exists(root *os.Root, name string) (bool, error) {
	_, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
