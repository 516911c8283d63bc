package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/table"
)

// signatures begin the files that are most often mistaken for text.
var signatures = []struct{ start, kind string }{
	{"PK\x03\x04", "a zip archive or a spreadsheet; extract the text, or export it as text"},
	{"PAR1\x15", "Parquet, not text; infer prints a table for it"},
	{"Obj\x01\x04", "Avro, not text; infer prints a table for it"},
	{"SEQ\x06", "a Hadoop sequence file, not text; set framing: sequencefile"},
}

// checkKindOfFile fails, given its first line, for a file that is plainly not
// text in the table's charset. One message serves better than one for each line.
func checkKindOfFile(t *table.Table, line []byte) error {
	if !t.Format().Text {
		return nil
	}
	for _, signature := range signatures {
		if bytes.HasPrefix(line, []byte(signature.start)) {
			return errors.New("the file is " + signature.kind)
		}
	}
	if bytes.HasPrefix(line, []byte("ORC")) && bytes.IndexByte(line, 0) >= 0 {
		return errors.New("the file is ORC, not text; infer prints a table for it")
	}
	usesNUL := slices.ContainsFunc(slices.Collect(maps.Values(t.Definition().Properties)), func(v string) bool {
		return strings.Contains(v, "\x00") || v == "0"
	})
	name := utf16Name(line)
	switch {
	case name == "" || usesNUL || t.IsHive() || t.Charset() != nil && t.Charset().Unit == 2:
		return nil
	case t.IsRows():
		return fmt.Errorf("the file is %s, and JSON lines must be UTF-8; save it as that", name)
	default:
		return fmt.Errorf("the file is %s; set the property %s: %[1]s", name, charset.Property)
	}
}

// utf16Name knows UTF-16 by its mark, or by a NUL in each unit of a line.
func utf16Name(line []byte) string {
	if (bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff"))) && bytes.IndexByte(line, 0) >= 0 {
		return "UTF-16"
	}
	var nuls [2]int
	for i, b := range line {
		if b == 0 {
			nuls[i%2]++
		}
	}
	switch least := max(len(line)*2/5, 3); {
	case nuls[1] >= least && nuls[0] == 0:
		return "UTF-16LE"
	case nuls[0] >= least && nuls[1] == 0:
		return "UTF-16BE"
	default:
		return ""
	}
}
