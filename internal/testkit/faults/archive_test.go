//go:build unix

package faults

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestFileCheckerFindsEachAnomaly(t *testing.T) {
	inputs := madeUpFeed().inputs[:12]
	var whole string
	for _, in := range inputs {
		whole += in.archived()
	}
	dir, littered := t.TempDir(), t.TempDir()
	kafkatest.Must(t, os.WriteFile(filepath.Join(dir, "part"), []byte("four"), 0o644))
	kafkatest.Must(t, os.WriteFile(filepath.Join(littered, ".0"), nil, 0o644))
	for want, report := range map[Anomaly]*FileReport{
		"":       checkFiles(dir, map[string]int64{"part": 4}, whole, inputs),
		Lost:     checkFiles(dir, nil, strings.Replace(whole, inputs[3].archived(), "", 1), inputs),
		Repeated: checkFiles(dir, nil, whole+inputs[3].archived(), inputs),
		Wrong:    checkFiles(dir, nil, whole+"3|account-3|3|4\n", inputs),
		Unsteady: checkFiles(dir, map[string]int64{"part": 2}, whole, inputs),
		Littered: checkFiles(littered, nil, whole, inputs),
	} {
		counts := map[Anomaly]int{want: 1}
		delete(counts, "")
		if err := (&Report{Delivery: AtLeastOnce, Files: report}).Err(); !maps.Equal(report.Counts, counts) || (err == nil) != (want == "") {
			t.Errorf("want %v, found %v: %v", counts, report.Counts, err)
		}
	}
}
