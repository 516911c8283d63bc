package lazysimple

import (
	"strconv"
	"unicode/utf8"

	"github.com/streamserde/streamserde/internal/codec/scalar"
	"github.com/streamserde/streamserde/serde"
)

func (n *node) note(row *serde.Row, kind serde.ChangeKind) {
	row.Note(serde.Change{Column: n.column, Kind: kind})
}

// hiveTakesForNull reports whether LazySimpleSerDe gives up on text by its length
// alone, where Hive's other formats would read it.
func hiveTakesForNull(kind serde.Kind, text []byte) bool {
	switch kind {
	case serde.Float, serde.Double:
		return len(text) == len("null") && text[0]|0x20 == 'n'
	case serde.Date, serde.Timestamp:
		return 0 < len(text) && len(text) < len("2024-1-1")
	default:
		return false
	}
}

// hiveTag reads a union's tag as Hive does: as a tinyint, whose fraction is cut off.
func hiveTag(text []byte) (int, error) {
	digits, _, err := scalar.AppendHiveInt(nil, text, &scalar.Int8)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(digits))
}

// mayReadAsBase64 reports whether bytes that MultiDelimitSerDe writes raw could
// come back as others: it reads its record as text, and then tries base64.
func mayReadAsBase64(raw []byte) bool {
	for _, b := range raw {
		if letter := b | 0x20; (letter < 'a' || letter > 'z') && (b < '/' || b > '9') && b != '+' && b != '=' {
			return !utf8.Valid(raw)
		}
	}
	return len(raw) > 0
}
