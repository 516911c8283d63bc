package fileconv_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/serde"
)

// A noticeCase is the files of one command, and how each report begins: file:line: text.
type noticeCase struct {
	name        string
	table       table.Definition
	files, want []string
}

// checkNotices reads the files both as decode does and as load does.
func checkNotices(t *testing.T, cases []noticeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			from := convtest.Conversion(t, c.table, convtest.Rows)
			converter, messages := fileconv.New(from, io.Discard), fileconv.NewMessages(from, fileconv.Unchecked)
			converter.SetCores(2)
			var decoded, loaded []string
			for i, file := range c.files {
				into := func(all *[]string) notices {
					return func(line int, text string) { *all = append(*all, fmt.Sprintf("%d:%d: %s", i+1, line, text)) }
				}
				if err := converter.Convert(strings.NewReader(file), into(&decoded)); err != nil {
					t.Fatal(err)
				}
				messages.Open(strings.NewReader(file), time.Time{}, into(&loaded))
				for {
					if _, err := messages.Next(); errors.Is(err, io.EOF) {
						break
					} else if err != nil {
						t.Fatal(err)
					}
				}
			}
			if !slices.EqualFunc(decoded, c.want, strings.HasPrefix) || !slices.Equal(decoded, loaded) {
				t.Errorf("decoded with %q, loaded with %q, want %q", decoded, loaded, c.want)
			}
		})
	}
}

func TestNoticesOfChangedHeaders(t *testing.T) {
	orders := convtest.With(convtest.Define(t, "order_id int, name string, note string"), table.HeaderCount, "1")
	unnamed := convtest.With(convtest.Define(t, "c1 int, c2 string, c3 string"), table.HeaderCount, "1")
	prefixed := convtest.With(convtest.Define(t, "item string, item_id string, id string"), table.HeaderCount, "1")
	const row, usual, exchanged = "1|a|b\n", "Order ID|Name|Note\n1|a|b\n", "Order ID|Note|Name\n1|b|a\n"
	const misordered = "the header has the columns in another order, and fields are read by position; for this file, list the table's columns as "
	const differs = `the header differs from an earlier file's, "Order ID|Name|Note"`
	checkNotices(t, []noticeCase{
		{"exchanged", orders, []string{usual, exchanged, usual}, []string{"2:1: " + misordered + "order_id, note, name"}},
		{"exchanged first", convtest.InHiveMode(orders), []string{exchanged, usual}, []string{"1:1: " + misordered}},
		{"spelled otherwise", orders, []string{usual, "\uFEFF\"order-id\"|NAME|Note ($)\r\n" + row, "orderId|name|note\n"}, nil},
		{"names within names", prefixed, []string{"Item|Item ID|ID\n", "Item ID|Item|Item\n" + row, "ID|Item ID|Item\n"},
			[]string{"2:1: the header differs", "3:1: " + misordered + "id, item_id, item"}},
		{"another column", orders, []string{usual, "Order ID|City|Note\n" + row, usual}, []string{"2:1: " + differs}},
		{"one column more", orders, []string{usual, "Order ID|City|Name|Note\n" + row}, []string{"2:1: skipped by " + table.HeaderCount + ", though it is not the column names"}},
		{"odd file first", orders, []string{"Order ID|City|Note\n" + row, usual, usual}, []string{"2:1: the header differs"}},
		{"names that are not the table's", unnamed, []string{usual, exchanged, usual}, []string{"2:1: " + differs}},
		{"titles", orders, []string{"Orders of Monday\n" + row, "Orders of Friday\n" + row, "Orders|March|\n" + row, "Orders|May|\n" + row}, nil},
		{"control records", orders, []string{"HDR|1 March|17 rows\n" + row, "HDR|2 April|9 rows\n" + row}, nil},
		{"titles above the names", convtest.With(orders, table.HeaderCount, "2"), []string{"by|ann|today\n" + usual, "2024|by|bob\n" + usual}, nil},
	})
}

func TestNoticesOfUTF8(t *testing.T) {
	plain := convtest.Define(t, "id int, name string")
	latin := convtest.With(plain, charset.Property, "windows-1252")
	many := strings.Repeat("1|a name of some length\n", 20_000) // enough for several blocks
	const garbled = ": the file is valid UTF-8 but was read as windows-1252"
	checkNotices(t, []noticeCase{
		{"once for each file", latin, []string{"1|a\n2|Åsa\n3|Zoë\n", "1|Zo\xeb\n", "1|a\n", "1|é"}, []string{"1:2" + garbled, "4:1" + garbled}},
		{"in the header", convtest.With(latin, table.HeaderCount, "1"), []string{"Année\n1|a\n"}, []string{"1:1" + garbled}},
		{"far down", convtest.InHiveMode(latin), []string{many + "2|Åsa\n" + many + "3|Zoë\n"}, []string{"1:20001" + garbled}},
		{"valid by chance", latin, []string{"1|\xc9\x94\n2|Zo\xeb\n", "1|\xc9\x94\n" + many + "2|Zo\xeb\n" + many}, nil},
		{"other charsets", convtest.With(plain, charset.Property, "GBK"), []string{"1|é\n"}, nil},
		{"UTF-8", plain, []string{"1|Åsa\n"}, nil},
	})
	convtest.CheckFiles(t, []convtest.FileCase{{"decoded as the table says", latin, convtest.Rows, "1|Åsa\n", `{"id":1,"name":"Ã…sa"}` + "\n", garbled}})
}

func TestNoticesOfSkippedRecords(t *testing.T) {
	users := convtest.Define(t, "id int, name string")
	header, both := convtest.With(users, table.HeaderCount, "1"), convtest.With(users, table.HeaderCount, "1", table.FooterCount, "1")
	const onlySkipped, asRow = ": the file has nothing but lines that the table skips", ": " + "skipped by " + table.HeaderCount + ", though it reads as a row"
	checkNotices(t, []noticeCase{
		{"broken record", header, []string{"15\n", "x|ann\n\n", "15"}, []string{"1:1" + onlySkipped, "2:1" + onlySkipped, "3:1" + onlySkipped}},
		{"as a footer", convtest.With(users, table.FooterCount, "1"), []string{"15\n"}, []string{"1:1" + onlySkipped}},
		{"as both", both, []string{"15\n16\n"}, []string{"1:1" + onlySkipped}},
		{"shorter than the header", convtest.With(users, table.HeaderCount, "3"), []string{"\n15\n"}, []string{"1:2" + onlySkipped}},
		{"strings", convtest.With(convtest.Define(t, "line string"), table.HeaderCount, "1"), []string{"text\n", "LINE\n"}, []string{"1:1" + onlySkipped}},
		{"mended record", header, []string{"1|ann\n"}, []string{"1:1" + asRow}},
		{"row above a broken one", convtest.With(users, table.HeaderCount, "2"), []string{"1|ann\n15\n2|bob\n"}, []string{"1:1" + asRow}},
		{"empty exports", both, []string{"", "\n", "#\n#\n", "ID|Name\nTotal: 0\n"}, nil},
		{"an earlier file's header", header, []string{"Key|Who\n1|ann\n", "Key|Who\n"}, nil},
	})
}

// notices is a reporter that leaves out bad records.
type notices func(line int, text string)

func (n notices) Notice(line int, text string)  { n(line, text) }
func (notices) BadRecord(int, *serde.BadRecord) {}
