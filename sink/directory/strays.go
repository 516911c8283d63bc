package directory

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// A writer looks only at the hidden batches under its own name. These are for the
// ones that a crash has left under a name that is used no more.

// HasWritten reports whether a directory has been written by a group's pipeline, from a topic.
func HasWritten(directory, group, pipeline, topic string) bool {
	shelves, _ := fs.Glob(os.DirFS(directory), path.Join(stagingRoot, writerName(group, pipeline, topic)+"-*"))
	return len(shelves) > 0
}

// A HiddenBatch is a sealed one, of any writer, that has rows which no query sees.
type HiddenBatch struct {
	Group, Pipeline, Topic string
	Partition              int32

	directory string
	folder    string // its shelf's, within the directory
	leftover
}

// FindHiddenBatches returns those that can be read. Other writers may run as other users, or be at work.
func FindHiddenBatches(directory string) (found []HiddenBatch) {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil
	}
	defer root.Close()
	manifests, _ := fs.Glob(root.FS(), path.Join(stagingRoot, "*", "*", manifestName)) // the pattern is sound
	for _, name := range manifests {
		folder, id := path.Dir(path.Dir(name)), path.Base(path.Dir(name))
		list, err := readManifest(root, path.Dir(name))
		l, _ := (&shelf{Directory: &Directory{root: root}, folder: folder}).inspect(id)
		if err == nil && l != nil {
			found = append(found, HiddenBatch{list.Group, list.Pipeline, list.Topic, list.Partition, directory, folder, *l})
		}
	}
	return found
}

// Folder is where its files are.
func (b HiddenBatch) Folder() string { return filepath.Join(b.directory, b.folder, b.id) }

// PublishIfMarked reports whether an operator has asked for that.
func (b HiddenBatch) PublishIfMarked() (isMarked bool, _ error) {
	if !b.isMarked {
		return false, nil
	}
	root, err := os.OpenRoot(b.directory)
	if err != nil {
		return true, err
	}
	defer root.Close()
	dir := &Directory{root: root, cfg: Config{Path: b.directory, Group: b.Group, Pipeline: b.Pipeline, Topic: b.Topic}}
	return true, (&shelf{Directory: dir, partition: b.Partition, folder: b.folder}).Publish(b.id)
}

// Mark is the file that an operator creates to have it published.
func (b HiddenBatch) Mark() string { return filepath.Join(b.Folder(), publishMark) }

func (b HiddenBatch) String() string {
	return fmt.Sprintf("batch %s of group %s and pipeline %s has offsets %d to %d of topic %s partition %d",
		b.id, b.Group, b.Pipeline, b.first, b.end-1, b.Topic, b.Partition)
}
