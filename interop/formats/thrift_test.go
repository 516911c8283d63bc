package formats_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
	"github.com/streamserde/streamserde/serde/serdetest"
	_ "github.com/streamserde/streamserde/serde/thrift"
)

var thriftDomain = domain{unions: distinctUnions, noNullElements: true}

// An idl spells a table as a .thrift file, with a struct named Row.
type idl struct {
	// With a source, ids are drawn at random and some types get a typedef. Without, ids count from 1.
	source *random.Source
	text   strings.Builder
	names  int
}

var thriftNames = map[serde.Kind]string{
	serde.Boolean: "bool", serde.TinyInt: "i8", serde.SmallInt: "i16", serde.Int: "i32", serde.BigInt: "i64",
	serde.Float: "double", serde.Double: "double", serde.Binary: "binary",
}

func (d *idl) typeName(t *serde.Type) string {
	d.names++
	name, spelling := fmt.Sprint("T", d.names), thriftNames[t.Kind]
	switch {
	case t.Kind == serde.Struct || t.Kind == serde.Union:
		d.declare(name, t)
		return name
	case t.Kind == serde.Array:
		spelling = "list<" + d.typeName(t.Elem) + ">"
	case t.Kind == serde.Map:
		spelling = "map<" + d.typeName(t.Key) + ", " + d.typeName(t.Elem) + ">"
	case spelling == "":
		spelling = "string"
	}
	if d.source == nil || d.source.IntN(4) > 0 {
		return spelling
	}
	fmt.Fprintf(&d.text, "typedef %s %s // a comment\n", spelling, name)
	return name
}

func (d *idl) declare(name string, t *serde.Type) {
	var fields []string
	used := map[int]bool{0: true}
	for i, field := range t.Fields {
		id := i + 1
		for d.source != nil && (used[id] || d.source.IntN(3) > 0) {
			id = d.source.IntN(random.Pick(*d.source, 40, 40, 400))
		}
		used[id] = true
		fields = append(fields, fmt.Sprintf("  %d: optional %s c%d;\n", id, d.typeName(field.Type), i))
	}
	fmt.Fprintf(&d.text, "%s %s {\n%s}\n", strings.TrimSuffix(t.Kind.String(), "type"), name, strings.Join(fields, ""))
}

// thriftFile writes the table's .thrift file where the peer will look for it.
func thriftFile(t *testing.T, tb *table, source *random.Source) (file, string) {
	t.Helper()
	d := idl{source: source}
	d.declare("Row", tb.row)
	f := newFile(t, tb, "thrift")
	must(t, os.WriteFile(f.path(), []byte(d.text.String()), 0o644))
	return f, d.text.String()
}

func tableWithIDL(protocol, text string) serde.Table {
	return serde.Table{
		SerDe:      "thrift",
		Properties: options{"serialization.format": protocol, "serialization.class": "Row", "thrift.file": "row.thrift"},
		Files:      map[string]serde.File{"thrift.file": {Name: "row.thrift", Contents: []byte(text)}},
	}
}

func TestThrift(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"binary", "compact"} {
		peer := thrift.with("protocol=" + protocol)
		t.Run(protocol+", from columns", func(t *testing.T) {
			t.Parallel()
			eachTable(t, thriftDomain, longRows/3, func(t *testing.T, tb *table) {
				f, _ := thriftFile(t, tb, nil)
				our := serde.Table{Properties: options{"serialization.format": protocol}}
				exchangeMessages(t, f, our, peer)

				// To a table of only the first column, the others are unknown fields.
				our.SerDe, our.Columns = "thrift", tb.row.Fields[:1]
				if err := checkMessages(serdetest.New(t, our), peer.encode(t, f), firstColumn(t, tb)); err != nil {
					t.Errorf("with unknown fields: %v", err)
				}
			})
		})
		t.Run(protocol+", from a file", func(t *testing.T) {
			t.Parallel()
			eachTable(t, thriftDomain, longRows/3, func(t *testing.T, tb *table) {
				f, text := thriftFile(t, tb, &newMaker(t, thriftDomain).Source)
				exchangeMessages(t, f, tableWithIDL(protocol, text), peer)
			})
		})
	}
}

func firstColumn(t *testing.T, tb *table) *table {
	t.Helper()
	narrow := &table{row: structOf(tb.row.Fields[:1])}
	for _, row := range tb.rows {
		var members map[string]json.RawMessage
		must(t, json.Unmarshal(row, &members))
		narrow.add(t, fmt.Sprintf(`{"c0":%s}`, members["c0"]))
	}
	return narrow
}

func TestThriftEnumsAndSets(t *testing.T) {
	t.Parallel()
	const text = "enum Suit { CLUBS = 3, HEARTS, SPADES = 0x20 }\nstruct Row { 7: required Suit suit, 2: set<i64> ids, 300: map<Suit, bool> seen }\n"
	numbers := tableOf(t, "suit int, ids array<bigint>, seen map<int,boolean>", `{"suit":4,"ids":[-5],"seen":{"3":true,"32":false}}`)
	names := tableOf(t, "suit string, ids array<bigint>, seen map<string,boolean>", `{"suit":"HEARTS","ids":[-5],"seen":{"CLUBS":true,"SPADES":false}}`)
	f := newFile(t, numbers, "thrift")
	must(t, os.WriteFile(f.path(), []byte(text), 0o644))
	for _, protocol := range []string{"binary", "compact"} {
		peer, our := thrift.with("protocol="+protocol), tableWithIDL(protocol, text)
		our.Columns = names.row.Fields
		kit := serdetest.New(t, our)
		must(t, checkMessages(kit, peer.encode(t, f), names))
		message, err := kit.Encode(names.text[0])
		must(t, err)
		answer, err := peer.ask("decode", f, request{Messages: [][]byte{[]byte(message)}})
		must(t, err)
		must(t, sameRows(numbers.row, answer.Rows, numbers.rows))
	}
}

// TestThriftFiles has Hadoop put Apache Thrift's messages into SequenceFiles, and take them out of ours.
func TestThriftFiles(t *testing.T) {
	t.Parallel()
	peer := thrift.with("protocol=binary")
	for _, c := range []struct{ ours, kind, class string }{
		{"none", "NONE", "DefaultCodec"}, {"deflate", "RECORD", "DefaultCodec"}, {"gzip", "BLOCK", "GzipCodec"},
		{"snappy", "BLOCK", "SnappyCodec"}, {"lz4", "RECORD", "Lz4Codec"},
	} {
		t.Run(c.ours, func(t *testing.T) {
			m := newMaker(t, thriftDomain)
			tb := m.table(t, m.fields(2), 1500)
			definition, _ := thriftFile(t, tb, nil)
			f := definition
			f.dir = t.TempDir()
			writer := hadoop.with("kind="+c.kind, "codec=org.apache.hadoop.io.compress."+c.class, "io.seqfile.compress.blocksize=4000")
			_, err := writer.ask("write", f, request{Messages: peer.encode(t, definition)})
			must(t, err)
			must(t, ours.check(f))

			must(t, ours.with("sequencefile.compression="+c.ours).write(f))
			stored, err := hadoop.ask("read", f, request{})
			must(t, err)
			answer, err := peer.ask("decode", definition, request{Messages: stored.Messages})
			must(t, err)
			must(t, sameRows(tb.row, answer.Rows, tb.rows))
		})
	}
}
