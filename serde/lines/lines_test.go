package lines

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamserde/streamserde/internal/codec/charset"
	"github.com/streamserde/streamserde/serde"
)

const limit = 12

func compile(t *testing.T, end, encoding string) serde.Framer {
	t.Helper()
	framer, err := Compile(&serde.Table{Properties: map[string]string{lineDelim: end, charset.Property: encoding}, Limits: serde.Limits{RecordBytes: limit}})
	if err != nil {
		t.Fatal(err)
	}
	return framer
}

// split checks that the size of the reads makes no difference.
func split(t *testing.T, framer serde.Framer, input string) []string {
	t.Helper()
	var results [2][]string
	splitter := framer.NewSplitter()
	for i, in := range []io.Reader{strings.NewReader(input), iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(input)))} {
		for splitter.Reset(in); ; {
			record, _, err := splitter.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				record = []byte("too long")
			}
			results[i] = append(results[i], string(record))
		}
	}
	if !slices.Equal(results[0], results[1]) {
		t.Fatalf("%q gives %q at once, and %q by bytes", input, results[0], results[1])
	}
	return results[0]
}

func TestSplit(t *testing.T) {
	long := strings.Repeat("x", limit)
	for _, c := range []struct {
		end, encoding, input string
		want                 []string
	}{
		{"", "", "a\r\n\nb\rc\r", []string{"a", "", "b\rc\r"}},
		{"10", "", "a\n", []string{"a"}},
		{"\r", "", "a\nb\rc", []string{"a\nb", "c"}},
		{"<>", "", "a<b<><>c<", []string{"a<b", "", "c<"}},
		{"", "", long + "\r\n" + long + "x\na\n" + long + long, []string{long, "too long", "a", "too long"}},
		{"", "cp037", "\xc1\x0d\x25\x0a\x15\xc2", []string{"\xc1", "\x0a", "\xc2"}},
		{"", "UTF-16BE", "\x01\x00\x0a\x00\x00\x0a\x00b", []string{"\x01\x00\x0a\x00", "\x00b"}},
		{"", "UTF-16", "\xff\xfea\x00\r\x00\n\x00b\x00", []string{"\xff\xfea\x00", "b\x00"}},
	} {
		if got := split(t, compile(t, c.end, c.encoding), c.input); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.input, got, c.want)
		}
	}
}

func TestLongLineIsNotHeld(t *testing.T) {
	s := compile(t, "", "").NewSplitter()
	s.Reset(strings.NewReader(strings.Repeat("x", 16<<20)))
	if _, _, err := s.Next(); err == nil || cap(s.(*Splitter).buffer) > 4*readSize {
		t.Errorf("got error %v, with a buffer of %d bytes", err, cap(s.(*Splitter).buffer))
	}
}

func FuzzAppendedRecordsComeBack(f *testing.F) {
	for _, record := range []string{"a", "a\r", "a\nb", "a<", "\x00\n", "\x25"} {
		for setting := range uint8(12) {
			f.Add(setting, record)
		}
	}
	f.Fuzz(func(t *testing.T, setting uint8, record string) {
		encoding := []string{"", "cp037", "UTF-16LE"}[setting%3]
		framer := compile(t, []string{"\n", "\r\n", "<<", "\r"}[setting/3%4], encoding)
		split(t, framer, record)
		framed, err := framer.Append(nil, []byte(record))
		if err == nil && len(record) <= limit {
			if got := split(t, framer, string(framed)+string(framed)); !slices.Equal(got, []string{record, record}) {
				t.Fatalf("%q was framed as %q, and came back as %q", record, framed, got)
			}
		}
	})
}
