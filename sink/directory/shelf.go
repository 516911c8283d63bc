package directory

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"sync"
	"time"

	"github.com/streamserde/streamserde/pipeline"
)

// mostFiles makes a batch due, so that its list of files stays small.
const mostFiles = 1000

// A shelf is the [pipeline.Batches] of one assignment of a partition.
type shelf struct {
	*Directory
	partition int32
	name      string // of the writer and the partition
	folder    string // hidden, with one inside it for each batch

	// busy lets a partition be released while a stuck round is still storing.
	busy   sync.Mutex
	open   batch
	litter []string // the names in folder that Tidy removes
}

// A batch is the open one. It is on the disk from its first row.
type batch struct {
	id      string
	began   time.Time
	end     int64 // the offset after its last row's
	files   []*file
	current map[string]*file // by folder
	isLarge bool
	err     error // after which some of its rows are missing
}

func (s *shelf) Open(id string) {
	s.busy.Lock()
	defer s.busy.Unlock()
	s.open = batch{id: id, current: map[string]*file{}}
}

func (s *shelf) Filled() bool {
	s.busy.Lock()
	defer s.busy.Unlock()
	return !s.open.began.IsZero()
}

func (s *shelf) Due() bool {
	s.busy.Lock()
	defer s.busy.Unlock()
	b := &s.open
	return !b.began.IsZero() && (b.isLarge || len(b.files) >= mostFiles || time.Since(b.began) >= s.cfg.FileAge)
}

func (s *shelf) store(rows []pipeline.Message, add func(*pipeline.FileEncoder, *pipeline.Message) error) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	b := &s.open
	if b.began.IsZero() && b.err == nil {
		b.began = time.Now()
		if err := s.root.Mkdir(path.Join(s.folder, b.id), folderMode); err != nil {
			b.err = s.explainOpen(err)
		}
	}
	b.end = max(b.end, rows[len(rows)-1].Origin.Offset+1)
	for _, group := range byFolder(rows) {
		if b.err == nil {
			b.err = s.storeInFolder(group, add)
		}
	}
	return b.err
}

// byFolder sorts rows out, so that each folder needs its file only once.
func byFolder(rows []pipeline.Message) (groups [][]*pipeline.Message) {
	numbers, at := map[string]int{}, 0
	for i := range rows {
		if i == 0 || !bytes.Equal(rows[i].Key, rows[i-1].Key) {
			var known bool
			if at, known = numbers[string(rows[i].Key)]; !known {
				at, groups = len(groups), append(groups, nil)
				numbers[string(rows[i].Key)] = at
			}
		}
		groups[at] = append(groups[at], &rows[i])
	}
	return groups
}

func (s *shelf) storeInFolder(rows []*pipeline.Message, add func(*pipeline.FileEncoder, *pipeline.Message) error) error {
	b, folder := &s.open, string(rows[0].Key)
	for len(rows) > 0 {
		f := b.current[folder]
		if f == nil {
			f = &file{dir: s.Directory, folder: folder, hidden: path.Join(s.folder, b.id, fmt.Sprintf(".%d", len(b.files)))}
			b.current[folder], b.files = f, append(b.files, f)
			if err := s.makeRoom(s.cfg.Files.admit(f), "limits.open_files"); err != nil {
				return err
			}
		}
		n, size, err := f.fill(rows, add)
		if err != nil {
			return err
		}
		// Sealing a little early spares the batch a last, tiny file.
		b.isLarge = b.isLarge || size >= int64(s.cfg.FileBytes-s.cfg.FileBytes/8)
		if rows = rows[n:]; len(rows) > 0 {
			delete(b.current, folder)
		}
		for largest := s.cfg.Files.surplus(); largest != nil; largest = s.cfg.Files.surplus() {
			if err := s.makeRoom(largest, "limits.file_memory"); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeRoom finishes a file of any partition, unless it is nil.
func (s *shelf) makeRoom(f *file, limit string) error {
	if f == nil {
		return nil
	}
	if _, warned := s.warned.LoadOrStore(limit, true); !warned {
		s.cfg.Log.Warn("files are finished early, and so are smaller; raise the limit, or partition by fewer values", "pipeline", s.cfg.Pipeline, "limit", limit)
	}
	return f.finish()
}

func (s *shelf) Seal() error {
	s.busy.Lock()
	defer s.busy.Unlock()
	b := &s.open
	list := manifest{Version: manifestVersion, Group: s.cfg.Group, Pipeline: s.cfg.Pipeline, Topic: s.cfg.Topic, Partition: s.partition, End: b.end}
	for i, f := range b.files {
		if b.err != nil {
			break
		}
		if b.err = f.finish(); f.rows > 0 { // all of a file's rows may have been refused
			name := fmt.Sprintf("part-%s-%s-%04d%s%s", s.name, b.id, i, s.cfg.Conversion.FileExtension(), s.cfg.Compression)
			list.Files = append(list.Files, listedFile{Hidden: path.Base(f.hidden), Path: path.Join(f.folder, name), Bytes: f.bytes, Rows: f.rows})
		}
	}
	if b.err != nil {
		return b.err
	}
	if err := list.write(s.root, path.Join(s.folder, b.id)); err != nil {
		b.err = s.explainOpen(err)
		return b.err
	}
	s.open = batch{}
	return nil
}

func (s *shelf) Tidy() (err error) {
	for _, name := range s.litter {
		err = errors.Join(err, s.root.RemoveAll(path.Join(s.folder, name)))
	}
	s.litter = nil
	return err
}

func (s *shelf) Release() {
	s.mu.Lock()
	if s.held[s.partition] == s {
		delete(s.held, s.partition)
	}
	s.mu.Unlock()
	if !s.busy.TryLock() { // the disk hangs, and the next owner will tidy
		return
	}
	defer s.busy.Unlock()
	b := &s.open
	for _, f := range b.files {
		f.discard()
	}
	if !b.began.IsZero() {
		_ = s.root.RemoveAll(path.Join(s.folder, b.id)) // or the next owner does
	}
	s.open = batch{err: cmp.Or(b.err, pipeline.ErrBatchGone)}
}
