// Package directory writes a table's files in Hive's layout.
package directory

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"regexp"
	"runtime"
	"sync"
	"time"

	"github.com/streamserde/streamserde/pipeline"
)

// hiddenFolder holds the batches that are not published, under the version of their form.
const (
	hiddenFolder = ".streamserde"
	stagingRoot  = hiddenFolder + "/v1"
)

// Config says what a [Directory] writes.
type Config struct {
	Path string
	// Group, Pipeline and Topic set the writer apart from others in the same directory.
	Group, Pipeline, Topic string

	Conversion *pipeline.Conversion
	// Compression is the extension of a compressed file, such as .gz, or empty.
	Compression string
	// A partition's files are due when one nears FileBytes, or the first row is FileAge old.
	FileBytes int
	FileAge   time.Duration

	Files *OpenFiles
	Log   *slog.Logger
	// LogValues lets errors show the partition values in paths.
	LogValues bool
}

// A Directory is a [pipeline.FileSink] that writes a table's files in Hive's layout, and
// the [pipeline.BatchStore] that shows them. It touches nothing outside its path.
type Directory struct {
	cfg      Config
	root     *os.Root
	writer   string // in the names of its files and its hidden folders
	spelling *spelling
	warned   sync.Map // by the name of a limit

	mu   sync.Mutex
	held map[int32]*shelf
}

// Open creates the directory if it must. The caller must call Close.
func Open(cfg Config) (*Directory, error) {
	d := &Directory{cfg: cfg, writer: writerName(cfg.Group, cfg.Pipeline, cfg.Topic), held: map[int32]*shelf{}}
	err := makeRoot(cfg.Path)
	if err == nil {
		d.root, err = os.OpenRoot(cfg.Path)
	}
	if err != nil {
		return nil, d.explain(err)
	}
	if err := d.root.MkdirAll(stagingRoot, folderMode); err != nil {
		d.root.Close()
		return nil, d.explain(err)
	}
	d.spelling = newSpelling(d.root)
	return d, nil
}

func writerName(group, pipeline, topic string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", group, pipeline, topic))
	return fmt.Sprintf("%x", sum[:8])
}

// Close is called when every partition is released.
func (d *Directory) Close() error { return d.root.Close() }

// Admit refuses a row whose folder the file system cannot make, or cannot tell from another.
func (d *Directory) Admit(row *pipeline.Message) error {
	if runtime.GOOS == "windows" {
		if bad := checkWindowsFolder(row.Key); bad != nil {
			return bad
		}
	}
	if d.spelling == nil {
		return nil
	}
	bad, err := d.spelling.check(row.Key)
	if err != nil {
		return d.explain(err)
	}
	return bad
}

// Take implements [pipeline.BatchStore].
func (d *Directory) Take(partition int32) (pipeline.Batches, error) {
	s := &shelf{Directory: d, partition: partition, name: fmt.Sprintf("%s-%05d", d.writer, partition)}
	s.folder = path.Join(stagingRoot, s.name)
	if err := d.root.MkdirAll(s.folder, folderMode); err != nil {
		return nil, d.explain(err)
	}
	found, err := fs.ReadDir(d.root.FS(), s.folder)
	if err == nil {
		err = syncFolders(d.root, s.folder)
	}
	if err != nil {
		return nil, d.explain(err)
	}
	for _, entry := range found {
		s.litter = append(s.litter, entry.Name())
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.held[partition] = s
	return s, nil
}

// Store implements [pipeline.FileSink].
func (d *Directory) Store(rows []pipeline.Message, add func(*pipeline.FileEncoder, *pipeline.Message) error) error {
	partition := rows[0].Origin.Partition
	d.mu.Lock()
	s := d.held[partition]
	d.mu.Unlock()
	if s == nil {
		return fmt.Errorf("partition %d is not held: %w", partition, pipeline.ErrBatchGone)
	}
	return s.store(rows, add)
}

// explain words a failure of the disk. It wraps nothing, since the system's errors
// would pass for the network's, which are tried again.
func (d *Directory) explain(err error) error {
	return fmt.Errorf("writing to directory %s: %s", d.cfg.Path, d.disclose(err.Error()))
}

// partitionValue finds one in a path. Those that hold any of these characters have it escaped.
var partitionValue = regexp.MustCompile(`=[^/\\:"]+`)

// disclose returns a text about files as it may be logged.
func (d *Directory) disclose(text string) string {
	if d.cfg.LogValues || !partitionValue.MatchString(text) {
		return text
	}
	return partitionValue.ReplaceAllString(text, "=*") + " (--log-values shows the whole path)"
}

// explainOpen is explain for a batch that is not sealed yet.
func (d *Directory) explainOpen(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %w", pipeline.ErrBatchGone, d.explain(err))
	}
	return d.explain(err)
}
