package pipeline

import (
	"bytes"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/serde"
)

const byteOrderMark = "\uFEFF"

// A reader is the reading half of a table's chain.
type reader struct {
	table      *Table
	charset    *charset.Charset // of this file or message
	decoded    []byte
	rewriter   rewriter
	decoder    serde.Decoder
	fused      serde.Decoder      // of the table's fusion
	dated      serde.Dated        // the decoder, if it is one
	headed     serde.HeaderFramed // likewise
	starter    *starter           // nil for most tables
	rows       serde.Rows
	limit      int // of a record, in bytes
	takesEmpty bool
}

func newReader(t *Table) *reader {
	r := &reader{
		table:      t,
		charset:    t.charset,
		rewriter:   t.newRewriter(),
		decoder:    t.codec.NewDecoder(),
		starter:    newStarter(t),
		limit:      t.def.Limits.RecordBytes,
		takesEmpty: t.takesEmptyRecords(),
	}
	r.dated, _ = r.decoder.(serde.Dated)
	r.headed, _ = r.decoder.(serde.HeaderFramed)
	if t.fusion != nil {
		r.fused = t.fusion.codec.NewDecoder()
	}
	return r
}

// begin starts on a file or a message, given its first bytes.
func (r *reader) begin(start []byte) { r.charset = r.table.charset.For(start) }

// setTime says when the records that follow were written, for a table that asks.
func (r *reader) setTime(written time.Time) {
	if r.dated != nil {
		r.dated.SetTime(written)
	}
}

// standalone returns a copy of one of a message's records that reads the same alone.
func (r *reader) standalone(record []byte) []byte {
	var mark []byte
	if r.charset != r.table.charset { // the message's mark chose the byte order
		mark, _ = r.charset.Bytes(byteOrderMark)
	}
	return append(append([]byte{}, mark...), bytes.TrimPrefix(record, mark)...)
}

// read returns a record's rows, which last until the next call. A blank line has
// none. A record that is a whole message may have a line end at its close.
func (r *reader) read(record []byte, isMessage bool) ([]*serde.Row, error) {
	if r.isPlain(record) {
		return r.parse(r.trim(record, isMessage), false)
	}
	if err := r.checkLength(record); err != nil {
		return nil, err
	}
	text, altered, err := r.decode(record)
	if err != nil {
		return nil, err
	}
	return r.parse(r.trim(text, isMessage), altered)
}

// isPlain reports whether a record is its own text, with nothing to refuse or decode.
func (r *reader) isPlain(record []byte) bool {
	return len(record) <= r.limit && r.charset == nil && (len(record) == 0 || record[0] != byteOrderMark[0])
}

func (r *reader) checkLength(record []byte) error {
	if len(record) > r.limit {
		return tooLong("the record", r.limit)
	}
	return nil
}

// trim drops the line end that a whole message may have at its close.
func (r *reader) trim(text []byte, isMessage bool) []byte {
	if isMessage {
		return trimLineEnd(text, r.table.framing.lineEnd)
	}
	return text
}

// parse takes a record's text through the rewrites and the SerDe.
func (r *reader) parse(text []byte, altered bool) (_ []*serde.Row, err error) {
	r.rows.Reset()
	if len(text) == 0 && !r.takesEmpty {
		return nil, nil
	}
	if r.starter != nil {
		if isRecord, err := r.starter.admits(text); !isRecord {
			return nil, err
		}
	}
	if r.fused != nil && r.table.fusion.holds(text) {
		if r.fused.Decode(text, &r.rows) == nil {
			return r.rows.All(), nil
		}
		r.rows.Reset()
	}
	if len(r.rewriter.rewrites) > 0 {
		if text, err = r.rewriter.forward(text); err != nil {
			return nil, err
		}
	}
	if err := r.decoder.Decode(text, &r.rows); err != nil {
		if isBadRecord(err) && !r.takesEmpty && isBlank(text) {
			return nil, nil // a blank line, with nothing to lose
		}
		return nil, r.advise(err, text)
	}
	if rows := r.rows.All(); altered && len(rows) > 0 {
		rows[0].Note(serde.Change{Kind: serde.Altered})
	}
	return r.rows.All(), nil
}

// text is decode for a look at a record, whose fault shows when it is read.
func (r *reader) text(record []byte) []byte {
	text, _, _ := r.decode(record)
	return text
}

// decode returns a record in UTF-8, without any byte-order mark. Altered says that
// some of it was invalid, which only hive mode lets pass.
func (r *reader) decode(record []byte) (text []byte, altered bool, err error) {
	if !r.table.format.Text {
		return record, false, nil
	}
	if text = record; r.charset != nil {
		var invalid int
		r.decoded, invalid = r.charset.Decode(r.decoded[:0], record)
		if text, altered = r.decoded, invalid >= 0; !r.table.isHive() {
			err = r.checkDecoded(record, invalid)
		}
	}
	return bytes.TrimPrefix(text, []byte(byteOrderMark)), altered, err
}

func (r *reader) checkDecoded(record []byte, invalid int) error {
	switch {
	case bytes.HasPrefix(record, []byte(byteOrderMark)):
		return serde.Bad(serde.FaultCharset, "the record begins with UTF-8's byte-order mark, so it is not %s; remove %s", r.charset.Name, charset.Property)
	case invalid < 0:
		return nil
	}
	mend := "check " + charset.Property
	if r.charset.Wider != "" {
		mend += ", which may need to be " + r.charset.Wider
	}
	return serde.Bad(serde.FaultCharset, "byte %d (% x) is not valid %s; %s", invalid+1, record[invalid:min(invalid+2, len(record))], r.charset.Name, mend)
}

// advise adds a likely cause that lies in the chain, where the SerDe cannot see it.
func (r *reader) advise(err error, text []byte) error {
	bad, isBad := errors.AsType[*serde.BadRecord](err)
	if !isBad || !r.table.format.Text || r.table.isRows {
		return err
	}
	isShape := bad.Fault == serde.FaultFields || bad.Fault == serde.FaultSyntax
	_, isMultiline := r.table.codec.(serde.Multiline)
	switch {
	case (isShape || bad.Fault == serde.FaultCharset) && r.charset == nil && !utf8.Valid(text):
		bad.Reason += "; if the feed is not UTF-8, name its charset in " + charset.Property
	case r.starter != nil && bytes.Contains(text, []byte("\n")):
		bad.Reason += r.adviseOnLines(text)
	case isShape && !isMultiline && r.table.framing.messages == nil && bytes.Contains(text, []byte("\n")):
		bad.Reason += "; if a message holds several lines, set framing: lines"
	case isShape && bytes.Contains(text, []byte("\r")) && !bytes.Contains(text, []byte("\n")):
		bad.Reason += `; if lines end with a lone CR, set line.delim: "\r"`
	}
	return err
}

// trimLineEnd drops one line end from the close of text. A line feed takes any
// carriage return before it along; a lone one is data.
func trimLineEnd(text []byte, end string) []byte {
	if end != "\n" && end != "\r\n" {
		return bytes.TrimSuffix(text, []byte(end))
	}
	if line, found := bytes.CutSuffix(text, []byte("\n")); found {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return text
}

func tooLong(what string, limit int) error {
	return serde.Bad(serde.FaultLimit, "%s is longer than limits.record_bytes, which is %d", what, limit)
}

func isBlank(text []byte) bool { return len(bytes.Trim(text, " \r\n")) == 0 }

func isBadRecord(err error) bool {
	_, isBad := errors.AsType[*serde.BadRecord](err)
	return isBad
}
