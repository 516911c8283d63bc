package directory

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"strconv"
	"strings"
)

const (
	manifestVersion = 1
	manifestName    = ".manifest"
)

var errDamaged = errors.New("its manifest is damaged")

// A manifest lists a sealed batch. It is a stored format, which docs/reference/directory.md describes.
type manifest struct {
	Version   int          `json:"version"`
	Group     string       `json:"group"`
	Pipeline  string       `json:"pipeline"`
	Topic     string       `json:"topic"`
	Partition int32        `json:"partition"`
	Files     []listedFile `json:"files"`
	// End is the offset after that of its last row. A manifest may lack it.
	End int64 `json:"end,omitempty"`
}

type listedFile struct {
	Hidden string `json:"hidden"` // its name in the batch's folder
	Path   string `json:"path"`   // where it is published
	Bytes  int64  `json:"bytes"`
	Rows   int    `json:"rows"`
}

// write makes the manifest durable, and with it the names of the batch and its files.
func (m *manifest) write(root *os.Root, batch string) error {
	file, err := create(root, path.Join(batch, manifestName))
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(m), syncAndClose(file)); err != nil {
		return err
	}
	if err := syncFolder(root.Open(batch)); err != nil {
		return err
	}
	return syncFolder(root.Open(path.Dir(batch)))
}

func readManifest(root *os.Root, batch string) (list manifest, _ error) {
	text, err := root.ReadFile(path.Join(batch, manifestName))
	if err != nil {
		return manifest{}, err
	}
	if json.Unmarshal(text, &list) != nil || list.Version != manifestVersion {
		return manifest{}, errDamaged
	}
	return list, nil
}

// firstOffset returns the offset that a batch's id begins with, or zero if there is none.
func firstOffset(id string) int64 {
	digits, _, _ := strings.Cut(id, "-")
	first, _ := strconv.ParseInt(digits, 10, 64)
	return first
}
