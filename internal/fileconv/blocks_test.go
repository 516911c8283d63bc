package fileconv_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/internal/testkit/convtest"
	"github.com/streamserde/streamserde/internal/testkit/random"
)

func TestBlocksGiveWhatSingleLinesDo(t *testing.T) {
	source := random.New(1)
	var input strings.Builder
	for i := range 60_000 {
		fmt.Fprint(&input, i, random.Pick(source, "|a\n", "|a\n", "|b\r\n", "|c\n\n", "x|d\n"))
		if i%20_000 == 100 {
			input.WriteString("1|" + strings.Repeat("e", 200_000+10*i) + "\n") // longer than a read, then than the limit
		}
	}
	input.WriteString("7|no line end")
	def := convtest.Define(t, "n int, s string")
	def.Limits.RecordBytes = 500_000
	for _, def := range []table.Definition{def, convtest.InHiveMode(def)} {
		var results [3]string
		for i, cores := range []int{0, 1, 3} {
			var out strings.Builder
			var reports convtest.Transcript
			f := fileconv.New(convtest.Conversion(t, def, convtest.Rows), &out)
			f.SetCores(cores)
			err := errors.Join(f.Convert(iotest.HalfReader(strings.NewReader(input.String())), &reports), f.Close())
			results[i] = fmt.Sprint(out.String(), reports, f.Stats(), err)
			if used := f.CoresUsed(); used != cores {
				t.Fatalf("with %d cores, helpers used: %v", cores, used)
			}
		}
		for _, got := range results[1:] {
			if want := results[0]; got != want {
				t.Errorf("the results differ, and end in\n%s\n%s", got[len(got)-300:], want[len(want)-300:])
			}
		}
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}

func TestAFailedWriteStopsAllCores(t *testing.T) {
	f := fileconv.New(convtest.Conversion(t, convtest.Define(t, "n int"), convtest.Rows), &fullDisk{room: 1 << 20})
	f.SetCores(3)
	if err := f.Convert(strings.NewReader(strings.Repeat("1\n", 2<<20)), new(convtest.Transcript)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
}
