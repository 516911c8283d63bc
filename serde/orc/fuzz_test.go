package orc

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/filetest"
	"github.com/streamserde/streamserde/internal/testkit/random"
	"github.com/streamserde/streamserde/serde"
)

// smallFiles are mostly not compressed, so that a change reaches the runs and the footers.
func smallFiles() [][]byte {
	files := [][]byte{sample("java.old.orc"), sample("java.new.orc")}
	for seed, codec := range []string{"none", "none", "none", "none", "none", "none", "snappy", "zstd", "lz4"} {
		source := random.New(uint64(seed))
		table := serde.Table{Columns: source.Columns(2), Properties: map[string]string{compressProperty: codec, stripeProperty: "600", strideProperty: "0", chunkProperty: "1024"}}
		files = append(files, write(table, randomRows(source, table, 8)...))
	}
	return files
}

// exercise reads a file in both ways. What is read must be rows that can be written and read again.
func exercise(t *testing.T, columns []serde.Field, mode serde.Mode, file []byte) {
	t.Helper()
	c := codecOf(serde.Table{Columns: columns, Mode: mode, Properties: map[string]string{compressProperty: "none"}, Limits: serde.Limits{Values: 20_000, RecordBytes: 1 << 20}})
	if opened, err := c.OpenFile(filetest.Section(file)); err == nil {
		opened.(*reader).maxSkipped = 1 << 16
		var row serde.Row
		for range 200 {
			row.Reset()
			if err := opened.ReadRow(&row); err != nil && !isBad(err) {
				break
			}
		}
	}
	var rows, again serde.Rows
	if err := c.NewDecoder().Decode(file, &rows); err != nil {
		if !isBad(err) {
			t.Fatalf("a message's error is not a bad record: %v", err)
		}
		return
	}
	encoder, err := c.NewFileEncoder()
	if err != nil || mode == serde.Hive {
		return
	}
	var written []byte
	for _, row := range rows.All() {
		if written, err = encoder.Encode(written, row); err != nil {
			return
		}
	}
	c.limits = serde.Limits{}.WithDefaults() // a char's padding counts
	err = c.NewDecoder().Decode(must(encoder.Flush(written)), &again)
	if err != nil || !slices.EqualFunc(rows.All(), again.All(), func(a, b *serde.Row) bool { return slices.EqualFunc(a.Cells(), b.Cells(), isSameCell) }) {
		t.Fatalf("the rows did not read back; error: %v", err)
	}
}

func isSameCell(a, b serde.Cell) bool {
	return a.IsNull() == b.IsNull() && a.Size() == b.Size() && bytes.Equal(a.Text(), b.Text())
}

func isBad(err error) bool {
	_, is := errors.AsType[*serde.BadRecord](err)
	return is
}

func TestCutFilesFail(t *testing.T) {
	for _, file := range smallFiles() {
		c := codecOf(ownTable(file))
		for size := range file {
			if _, err := c.OpenFile(filetest.Section(file[:size])); err == nil {
				t.Fatalf("the first %d of %d bytes passed for a file", size, len(file))
			}
		}
	}
}

func TestCorruptFiles(t *testing.T) {
	source := random.New(1)
	for _, file := range append(smallFiles(), sample("mixed.plain.orc")) {
		columns := ownTable(file).Columns
		for range 200 {
			changed := slices.Clone(file)
			changed[source.IntN(len(file))] ^= random.Pick(source, 1, 0x80, 0xff, byte(source.Uint32()))
			exercise(t, columns, random.Pick(source, serde.Strict, serde.Hive), changed)
		}
	}
}

func FuzzRead(f *testing.F) {
	for i, file := range append(smallFiles(), sample("mixed.plain.orc"), sample("mixed.old.orc")) {
		f.Add(file, i%3 == 0)
	}
	f.Fuzz(func(t *testing.T, file []byte, isHive bool) {
		columns, err := fileColumns(filetest.Section(file))
		if err != nil {
			return
		}
		mode := serde.Strict
		if isHive {
			mode = serde.Hive
		}
		exercise(t, columns, mode, file)
	})
}
