package json

// This file is what is particular to OpenX's SerDe.

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/internal/codec/scan"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

func isOpenXProperty(name string) bool {
	return strings.HasPrefix(name, mappingPrefix) || slices.Contains([]string{ignoreMalformed, caseInsensitive, dotsInKeys, explicitNull}, name)
}

func (s *settings) configureOpenX(table *serde.Table, properties []string) {
	s.dotsInKeys, s.omitNulls = table.Flag(dotsInKeys), !table.Flag(explicitNull)
	s.ignoreMalformed = s.hive && table.Flag(ignoreMalformed)
	if table.Flag(ignoreMalformed) && !s.hive {
		s.warn(ignoreMalformed, "in strict mode malformed JSON is a bad record all the same; hive mode gives a row of nulls")
	}
	s.mapping = map[string]string{}
	row := &serde.Type{Fields: table.Columns}
	for _, property := range properties {
		name, isMapping := strings.CutPrefix(property, mappingPrefix)
		switch {
		case isMapping && hasMember(row, name):
			s.mapping[strings.ToLower(name)] = table.Properties[property]
		case isMapping:
			s.warn(property, "no column or member has the name that follows the dot")
		}
	}
}

func hasMember(typ *serde.Type, name string) bool {
	return typ.Elem != nil && hasMember(typ.Elem, name) || slices.ContainsFunc(typ.Fields, func(f serde.Field) bool {
		return strings.EqualFold(f.Name, name) || hasMember(f.Type, name)
	})
}

func (d *treeDecoder) openXRecord() error {
	if d.hive {
		d.record = serde.ValidText(d.row, "", d.record)
		d.rest = d.record
	}
	if first := d.peek(); first != '{' && first != '[' {
		if !d.hive {
			return d.expected("an object")
		}
		return d.nullRow()
	}
	err := d.parseRecord()
	switch bad, isBad := errors.AsType[*serde.BadRecord](err); {
	case isBad && bad.Fault == serde.FaultSyntax && d.ignoreMalformed:
		return d.nullRow()
	case err != nil:
		return err
	case d.tokens[0].shape == arrayShape:
		return d.visitPositions(&d.root, 0)
	case d.ignoreMalformed && slices.ContainsFunc(d.tokens, func(t token) bool { return t.value == superseded }):
		return d.nullRow() // to OpenX, a repeated key is malformed
	default:
		return d.visitMembers(&d.root, 0)
	}
}

func (d *treeDecoder) nullRow() error {
	d.appendNulls(&d.root)
	d.note(&d.root, serde.Nulled)
	return nil
}

// visitPositions fills the row's columns or a struct's members from an array.
func (d *treeDecoder) visitPositions(n *node, array int) error {
	at, whole := array+1, &d.tokens[array]
	for i := range n.children {
		member := &n.children[i]
		if at == whole.end {
			d.row.AppendNull()
			continue
		}
		if err := d.visit(member, at); err != nil {
			return serde.InColumn(member.name, err)
		}
		at = d.tokens[at].end
	}
	for ; at < whole.end; at = d.tokens[at].end {
		if !d.hive {
			return serde.Bad(serde.FaultFields, "%s has more values than the %d that are declared", show.Quote(whole.text), len(n.children))
		}
		d.note(n, serde.Dropped)
	}
	return nil
}

// openXShape reads a nested type from JSON that has some other shape.
func (d *treeDecoder) openXShape(n *node, at int) (err error) {
	switch t := &d.tokens[at]; {
	case n.kind == serde.Union:
		return d.openXUnion(n, at)
	case t.shape == stringShape && len(scalar.TrimJava(t.text)) == 0,
		n.kind == serde.Struct && t.shape == arrayShape && t.end == at+1:
		d.row.AppendNull()
		return nil
	case n.kind == serde.Array:
		return d.visitElements(n, at, t.end)
	case n.kind == serde.Struct && t.shape == arrayShape:
		head := d.row.Open()
		err = d.visitPositions(n, at)
		d.row.Close(head)
		return err
	default:
		return wrongType(t.text, n)
	}
}

// openXUnion takes the first alternative that fits, as the JSON has no tag.
func (d *treeDecoder) openXUnion(n *node, at int) error {
	t := &d.tokens[at]
	for tag := range n.children {
		alternative := &n.children[tag]
		isObject := alternative.kind == serde.Map || alternative.kind == serde.Struct
		if isObject && t.shape != objectShape || alternative.kind == serde.Array && t.shape != arrayShape {
			continue
		}
		head := d.row.OpenUnion(tag)
		if err := d.visit(alternative, at); err == nil || alternative.scalar == nil {
			d.row.Close(head)
			return err
		}
		d.row.Truncate(head)
	}
	return wrongType(t.text, n)
}

// openXKey lower-cases a map's key where OpenX does, as it does all keys.
func (d *treeDecoder) openXKey(n *node, key []byte) []byte {
	if d.dialect != openXDialect || !d.hive || d.caseSensitive || !n.kind.IsString() {
		return key
	}
	if d.scratch = appendLower(d.scratch[:0], key); bytes.Equal(d.scratch, key) {
		return key
	}
	d.note(n, serde.Altered)
	return d.row.Keep(d.scratch)
}

func (d *treeDecoder) openXLeaf(n *node, t *token) error {
	switch {
	case t.isNested():
		d.scratch = appendCompact(d.scratch[:0], t.text)
		d.row.AppendText(d.row.Keep(d.scratch))
		return nil
	case n.kind == serde.Timestamp:
		return d.openXTimestamp(n, t)
	case !d.hive && t.shape != stringShape:
		return d.unquoted(n, t.text)
	case !d.hive || n.kind.IsString() || n.kind == serde.Decimal || n.kind == serde.Binary:
		return d.text(n, t.text)
	case n.kind == serde.Boolean:
		d.scratch = strconv.AppendBool(d.scratch[:0], bytes.EqualFold(t.text, []byte("true")))
		d.appendScratch(n, !bytes.EqualFold(t.text, d.scratch))
		return nil
	case n.kind.IsInteger():
		return d.openXInteger(n, t)
	default:
		return d.readOrThrow(n, t.text)
	}
}

// readOrThrow makes a bad record of what would be null in Hive's own SerDes.
func (d *treeDecoder) readOrThrow(n *node, text []byte) error {
	if cell, err := d.tryRead(n.scalar, text); err == nil && cell.IsNull() && d.hive {
		return wrongType(text, n)
	}
	return n.scalar.Read(d.row, text)
}

func (d *treeDecoder) openXInteger(n *node, t *token) error {
	text, base := t.text, 10
	if len(text) > 2 && text[0] == '0' && text[1]|0x20 == 'x' {
		text, base = text[2:], 16
	}
	value, err := strconv.ParseInt(scan.String(text), base, 8<<(n.kind-serde.TinyInt))
	if err != nil {
		return wrongType(t.text, n)
	}
	d.scratch = strconv.AppendInt(d.scratch[:0], value, 10)
	d.appendScratch(n, false)
	return nil
}

// openXTimestamp reads, after the table's own forms, a time since 1970 or one
// with a zone.
func (d *treeDecoder) openXTimestamp(n *node, t *token) error {
	instant, fine, found := parseEpoch(t.text)
	if !found && d.hive {
		clock, err := scalar.ParseClock(t.text)
		instant, found = clock.Time(), err == nil
	}
	if found && 0 <= instant.Year() && instant.Year() <= 9999 {
		if cell, err := d.tryRead(n.scalar, t.text); d.hasTimePatterns && err == nil && !cell.IsNull() {
			return n.scalar.Read(d.row, t.text)
		}
		if fine && d.hive {
			instant = instant.Truncate(time.Millisecond)
			d.note(n, serde.Cut)
		}
		d.scratch = scalar.AppendTimestamp(d.scratch[:0], instant)
		d.appendScratch(n, false)
		return nil
	}
	return d.readOrThrow(n, t.text)
}

// parseEpoch reads seconds, or milliseconds if they are whole and take thirteen
// characters or more. Fine says that the time has a part of a millisecond.
func parseEpoch(text []byte) (instant time.Time, fine, ok bool) {
	whole, fraction, hasPoint := bytes.Cut(text, []byte("."))
	if !isDigits(bytes.TrimPrefix(whole, []byte("-"))) || len(whole) > 16 || hasPoint && (!isDigits(fraction) || len(fraction) > 9) {
		return instant, false, false
	}
	count, _ := strconv.ParseInt(scan.String(whole), 10, 64)
	if !hasPoint && len(text) >= 13 {
		return time.UnixMilli(count).UTC(), false, true
	}
	var nanos int64
	for i := range 9 {
		nanos *= 10
		if i < len(fraction) {
			nanos += int64(fraction[i] - '0')
		}
	}
	if text[0] == '-' {
		nanos = -nanos
	}
	return time.Unix(count, nanos).UTC(), nanos%1e6 != 0, true
}
