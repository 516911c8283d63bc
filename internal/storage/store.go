package storage

import (
	"errors"
	"io"
	"io/fs"
)

// A Store is a tree of files in which output is staged out of sight and then published.
// Names are separated by slashes and relative to its root, and none leads outside it.
// The error for a name that is not there wraps [fs.ErrNotExist]. Any goroutine may use it.
type Store interface {
	// List returns a folder's entries, in the order of their names.
	List(folder string) ([]fs.DirEntry, error)
	Exists(name string) (bool, error)
	ReadFile(name string) ([]byte, error)
	// WriteFile creates a small file whose content is durable. It fails if the name is taken.
	WriteFile(name string, content []byte) error

	// Stage starts a file that no reader sees before Publish. It fails if the folder of the
	// hidden name is gone, which is how a writer learns that its work was discarded.
	Stage(file StagedFile) (Upload, error)
	// Publish durably gives finished files their names. It may be repeated, also by several
	// processes at once. If a file is lost, it publishes the others and wraps [ErrLost].
	Publish(files []StagedFile) error

	// Mkdir needs the folder's parent to be there, and MkdirAll makes it.
	Mkdir(folder string) error
	MkdirAll(folder string) error
	Move(from, to string) error
	// Delete removes a file, or a folder with all that is in it or staged in it.
	Delete(name string) error
	// Sync makes the names in the folders durable. Only Publish does that by itself.
	Sync(folders ...string) error

	Close() error
}

// A StagedFile is all that a [Store] needs to publish a file, whichever process staged it.
type StagedFile struct {
	Name   string // once it is published
	Hidden string // until then
	Bytes  int64  // once it is finished
}

// An Upload takes the content of a staged file. The caller must call Finish or Abort, once.
type Upload interface {
	io.Writer
	// Finish makes the content durable.
	Finish() error
	// Abort gives the file up. What was written may stay until its folder is deleted.
	Abort() error
}

// ErrLost is wrapped by the error for a staged file that cannot be published.
var ErrLost = errors.New("neither hidden and whole, nor published")
