package load

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/fileconv"
)

// jobSettings holds what must stay the same from one run of a load to the next, by the names
// that the user knows. Those that are not in use are left out.
type jobSettings map[string]string

func (j *Job) settings() (jobSettings, error) {
	s := jobSettings{"topic": j.Topic, "table": j.Table.Fingerprint(), "key": j.Key, "timestamp": j.Timestamp, "delivery": "at_least_once"}
	if j.Kafka.Delivery == config.ExactlyOnce {
		s["delivery"] = "exactly_once"
	}
	switch {
	case j.Payload == fileconv.Unchecked:
		s["messages"] = "unchecked records"
	case j.Payload == fileconv.Checked:
		s["messages"] = "records"
	case j.To == nil:
		s["messages"] = "JSON rows"
	default:
		s["messages"] = "rows of " + j.To.Fingerprint()
	}
	var folderColumns []string
	for _, name := range j.FolderColumns {
		folderColumns = append(folderColumns, fmt.Sprintf("%q %s", name, j.Table.FolderColumn(name).Type))
	}
	s["folder-column"] = strings.Join(folderColumns, " and ")
	var err error
	if j.BadRecords != "" {
		s["bad-records"], err = filepath.Abs(j.BadRecords)
	}
	maps.DeleteFunc(s, func(_, value string) bool { return value == "" })
	return s, err
}

// differences says how now differs from s, or is empty.
func (s jobSettings) differences(now jobSettings) string {
	var phrases []string
	names := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if s[name] != now[name] {
			phrases = append(phrases, fmt.Sprintf("%s was %s and is now %s", name, cmp.Or(s[name], "not set"), cmp.Or(now[name], "not set")))
		}
	}
	return strings.Join(phrases, ", ")
}
