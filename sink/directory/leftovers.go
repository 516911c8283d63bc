package directory

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// publishMark is the name that an operator creates in a batch's folder to have it published.
const publishMark = ".publish"

// A leftover is a sealed batch of an earlier owner that still has hidden rows.
type leftover struct {
	id         string
	first, end int64 // its rows come from these offsets, less the last
	shown      int   // how many of its files are published
	isMarked   bool
}

// Review implements [pipeline.Batches].
func (s *shelf) Review(atRisk func(first, end int64) error) error {
	var stranded []error
	for _, name := range slices.Clone(s.litter) {
		l, err := s.inspect(name)
		switch {
		case err != nil:
			return s.explain(err)
		case l == nil:
		case l.isMarked:
			if err := s.Publish(l.id); err != nil {
				return err
			}
			s.cfg.Log.Info("published a batch that was marked for it", s.describe(l)...)
		default:
			if why := atRisk(l.first, l.end); why != nil {
				stranded = append(stranded, s.stranded(l, why))
			} else if l.shown > 0 {
				s.cfg.Log.Warn("discarding the rest of a batch that was published in part, as its input is read again; delete the files with its id in their names, or their rows are there twice", s.describe(l)...)
			} else {
				s.cfg.Log.Info("discarding a batch that no commit names, as its input is read again or has been", s.describe(l)...)
			}
		}
	}
	return errors.Join(stranded...)
}

// inspect returns nil for a name in the shelf's folder that is no leftover.
func (s *shelf) inspect(name string) (*leftover, error) {
	folder := path.Join(s.folder, name)
	if info, err := s.root.Stat(folder); err == nil && (!info.IsDir() || strings.HasSuffix(name, doneSuffix)) {
		return nil, nil
	}
	list, err := readManifest(s.root, folder)
	isDamaged := errors.Is(err, errDamaged) // as by a crash while it was written, or by anything since
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil && !isDamaged {
		return nil, err
	}

	first := firstOffset(name)
	l := &leftover{id: name, first: first, end: max(list.End, first+1)}
	hasRows := isDamaged
	for _, f := range list.Files {
		isHidden, hiddenErr := exists(s.root, path.Join(folder, f.Hidden))
		if hiddenErr != nil {
			return nil, hiddenErr
		}
		hasRows = hasRows || isHidden
		if isShown, _ := exists(s.root, f.Path); isShown { // which only words the log
			l.shown++
		}
	}
	if !hasRows {
		return nil, nil
	}
	l.isMarked, err = exists(s.root, path.Join(folder, publishMark))
	return l, err
}

func (s *shelf) describe(l *leftover) []any {
	return []any{"pipeline", s.cfg.Pipeline, "topic", s.cfg.Topic, "partition", s.partition, "batch", l.id, "first", l.first, "last", l.end - 1}
}

func (s *shelf) stranded(l *leftover, why error) error {
	folder := filepath.Join(s.cfg.Path, s.folder, l.id)
	return fmt.Errorf("a hidden batch may hold the only copy of its rows: batch %s has offsets %d to %d of topic %s partition %d, and no commit names it; %w. "+
		"To publish it, create the file %q. To discard it, delete the folder %q",
		l.id, l.first, l.end-1, s.cfg.Topic, s.partition, why, filepath.Join(folder, publishMark), folder)
}
