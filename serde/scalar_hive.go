package serde

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/scalar"
)

// ValidText is for hive mode, where a Java SerDe makes a string of a record. It returns
// text if it is valid UTF-8. Otherwise it notes a change in the column, and returns a
// copy, kept in row, with U+FFFD where Java would put it.
func ValidText(row *Row, column string, text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	row.Note(Change{Column: column, Kind: Altered})
	return row.Adopt(scalar.AppendValid(row.arena, text))
}

// cutString shortens a varchar or a char that is too long.
func (s *Scalar) cutString(row *Row, text []byte) []byte {
	row.Note(Change{Column: s.column, Kind: Cut})
	end := 0
	for range s.typ.Length {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	if s.typ.Kind == Char {
		return bytes.TrimRight(text[:end], " ")
	}
	return text[:end]
}

// readHive reads any scalar but a string.
func (s *Scalar) readHive(row *Row, text []byte) error {
	grown, change, err := s.appendHive(row.arena, text)
	if err == nil {
		row.AppendText(row.Adopt(grown))
	} else if bad, thrown := errors.AsType[*BadRecord](err); thrown {
		return bad
	} else {
		row.AppendNull()
		change = Nulled.when(!s.isBlank(bytes.Trim(text, " \t")))
	}
	if change != "" {
		row.Note(Change{Column: s.column, Kind: change})
	}
	return nil
}

// appendHive appends the canonical text of Hive's value. It returns a
// [*BadRecord] where Hive throws, and some other error where Hive gives null.
func (s *Scalar) appendHive(dst, text []byte) ([]byte, ChangeKind, error) {
	switch s.typ.Kind {
	case Boolean:
		grown, err := s.appendBoolean(dst, text)
		return grown, "", err
	case Float, Double:
		value, err := scalar.ParseFloat(scalar.TrimJava(text), s.bitSize)
		if errors.Is(err, scalar.ErrSyntax) {
			return dst, "", err
		}
		return scalar.AppendFloat(dst, value, s.bitSize), Altered.when(err != nil), nil // an overflow is an infinity
	case Decimal:
		grown, rounded, err := scalar.AppendHiveDecimal(dst, text, s.typ.Precision, s.typ.Scale)
		return grown, Rounded.when(rounded), err
	case Binary:
		grown, lostBits := scalar.AppendHiveBinary(dst, text)
		return grown, Altered.when(lostBits), nil
	case Date:
		clock, cut, ok := scalar.ParseHiveDate(text)
		if !ok {
			return dst, "", scalar.ErrSyntax
		}
		return scalar.AppendDate(dst, clock.Time()), Cut.when(cut), nil
	case Timestamp:
		return s.appendHiveTimestamp(dst, text)
	default:
		grown, cut, err := scalar.AppendHiveInt(dst, text, &s.ints)
		return grown, Cut.when(cut), err
	}
}

// when returns k if it happened, and otherwise no kind.
func (k ChangeKind) when(happened bool) ChangeKind {
	if happened {
		return k
	}
	return ""
}
