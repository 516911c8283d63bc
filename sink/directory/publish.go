package directory

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/streamserde/streamserde/pipeline"
)

// doneSuffix ends the name of a batch's folder once all its files have left it.
const doneSuffix = ".done"

func (s *shelf) Publish(id string) error {
	if !fs.ValidPath(id) || id == "." || strings.ContainsAny(id, `/\`) {
		return fmt.Errorf("the group's commit names the batch %q, which is no batch's id; reset the offset of topic %s partition %d", id, s.cfg.Topic, s.partition)
	}
	batch := path.Join(s.folder, id)
	lacking, err := s.moveFiles(batch)
	if err == nil && lacking == "" {
		err = s.root.Rename(batch, batch+doneSuffix)
	}
	if err != nil || lacking != "" {
		// It was finished before, or by someone else meanwhile.
		if done, _ := exists(s.root, batch+doneSuffix); done {
			lacking, err = "", nil
		}
	}
	if err == nil && lacking == "" {
		err = syncFolder(s.root.Open(s.folder))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s.missing(id, err.Error())
	case err != nil:
		return s.explain(err)
	case lacking != "":
		return s.missing(id, lacking)
	}
	s.litter = append(s.litter, id+doneSuffix)
	return nil
}

// moveFiles publishes all that it finds of a batch, and says what is lacking, if anything.
func (s *shelf) moveFiles(batch string) (lacking string, _ error) {
	list, err := readManifest(s.root, batch)
	if errors.Is(err, errDamaged) {
		return err.Error(), nil
	} else if err != nil {
		return "", err
	}
	var folders []string
	for _, f := range list.Files {
		switch found, err := s.moveFile(path.Join(batch, f.Hidden), f); {
		case err != nil:
			return "", err
		case found:
			folders = append(folders, path.Dir(f.Path))
		default:
			lacking = fmt.Sprintf("the file %q is neither hidden and whole, nor published", f.Path)
		}
	}
	return lacking, syncFolders(s.root, folders...)
}

func (s *shelf) moveFile(hidden string, f listedFile) (found bool, _ error) {
	info, err := s.root.Stat(hidden)
	if err == nil && info.Size() != f.Bytes {
		return false, nil
	}
	if err == nil {
		if err := s.root.MkdirAll(path.Dir(f.Path), folderMode); err != nil {
			return false, err
		}
		err = s.root.Rename(hidden, f.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return exists(s.root, f.Path)
	}
	return err == nil, err
}

func (s *shelf) missing(id, what string) error {
	return fmt.Errorf("%w from directory %s: batch %s of topic %s partition %d: %s. Check that every instance has the same directory. "+
		"If the rows are lost, delete any files with %[3]s in their names, and reset that partition's offset in group %[7]s to %d. "+
		"If they were published, and compacted or deleted since, create the folder %q",
		pipeline.ErrBatchMissing, s.cfg.Path, id, s.cfg.Topic, s.partition, s.disclose(what), s.cfg.Group, firstOffset(id), filepath.Join(s.cfg.Path, s.folder, id+doneSuffix))
}
