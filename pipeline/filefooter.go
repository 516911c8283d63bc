package pipeline

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/streamserde/streamserde/serde"
)

type heldRecord struct {
	place
	text, end []byte
	err       error
	repeated  int // further blank lines, which are not held one by one
}

// aboveFooter holds records back until it knows that they are not the footer.
// Blank lines at the end do not count, as editors add them.
func (s *fileSource) aboveFooter() ([]byte, error) {
	footer := s.reader.table.framing.footer
	if footer == 0 {
		return s.belowHeader()
	}
	for !s.atEnd && !s.canRelease(footer) {
		if err := s.hold(); err != nil {
			return nil, err
		}
	}
	for len(s.held) > 0 {
		isFooter, h := !s.canRelease(footer), s.release()
		if s.current, s.end = h.place, h.end; !isFooter {
			return h.text, h.err
		}
		if err := s.checkFooter(h); err != nil {
			return nil, err
		}
	}
	return nil, io.EOF
}

// canRelease reports whether enough lines follow the first held one.
func (s *fileSource) canRelease(footer int) bool {
	lines := -s.blanks
	for i := range s.held {
		lines += 1 + s.held[i].repeated
	}
	if lines > footer {
		return true
	}
	// A good row is data after all, if the blank lines make up the footer.
	return s.atEnd && lines > 0 && lines+s.blanks > footer && s.isRow(s.held[0]) && (s.reader.table.isHive() || s.holdsFooterLine())
}

// holdsFooterLine reports whether a held line is plainly no data. Without one, the
// last row may be a total with a blank line after it.
func (s *fileSource) holdsFooterLine() bool {
	return slices.ContainsFunc(s.held, func(h heldRecord) bool { return len(h.text) > 0 && !s.isRow(h) })
}

func (s *fileSource) isRow(h heldRecord) bool { return h.err == nil && s.reader.readsAsRow(h.text) }

func (s *fileSource) hold() error {
	record, err := s.belowHeader()
	if err != nil && !isBadRecord(err) {
		if s.atEnd = errors.Is(err, io.EOF); s.atEnd {
			return nil
		}
		return err
	}
	if err != nil || len(record) > 0 {
		s.blanks = 0
	} else if s.blanks++; s.blanks > 1 && s.repeatsBlank() {
		s.held[len(s.held)-1].repeated++
		return nil
	}
	s.held = append(s.held, heldRecord{place: s.current, text: slices.Clone(record), end: slices.Clone(s.end), err: err})
	return nil
}

// repeatsBlank reports whether a blank line can be held as a repeat of the one before.
// Within a record its end is data, so one that differs is held apart, up to a bound.
func (s *fileSource) repeatsBlank() bool {
	return s.records == nil || len(s.held) > 10*mostFooterLines || bytes.Equal(s.end, s.held[len(s.held)-1].end)
}

func (s *fileSource) release() heldRecord {
	h := s.held[0]
	if first := &s.held[0]; first.repeated > 0 {
		first.repeated, first.place = first.repeated-1, place{h.first + 1, h.last + 1}
	} else {
		s.held = slices.Delete(s.held, 0, 1)
	}
	return h
}

func (s *fileSource) checkFooter(h heldRecord) error {
	if s.skip(h.first, h.text); !s.isRow(h) {
		if h.err != nil && s.records != nil { // it must not be taken for a line of the last record
			return serde.Bad(serde.FaultSyntax, "in the footer, %v", h.err)
		}
		return h.err
	}
	const doubt = "skipped by " + footerCount + ", though it reads as a row; the file may be cut short"
	if s.reader.table.isHive() {
		s.skipped.wasNoticed = true
		s.report.Notice(h.first, doubt)
		return nil
	}
	return serde.Bad(serde.FaultSyntax, doubt)
}
