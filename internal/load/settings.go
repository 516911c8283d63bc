package load

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/table"
)

// jobSettings holds what must stay the same from one run of a load to the next, by the names
// that the user knows. Those that are not in use are left out.
type jobSettings map[string]string

func (j *Job) settings() (jobSettings, error) {
	s := jobSettings{"topic": j.Topic, "table": fingerprint(j.Table), "key": j.Key, "timestamp": j.Timestamp, "delivery": "at_least_once"}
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
		s["messages"] = "rows of " + fingerprint(j.To)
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

// fingerprint is a table's name, and a digest of all that decides its records and
// rows. It is stored, so a part that is added here must add nothing where it is not set.
func fingerprint(table *table.Table) string {
	def, digest := table.Definition(), sha256.New()
	for _, column := range def.Columns {
		fmt.Fprintf(digest, "column %q %s\n", column.Name, column.Type)
	}
	for _, name := range slices.Sorted(maps.Keys(def.Properties)) {
		fmt.Fprintf(digest, "property %q %q\n", name, def.Properties[name])
	}
	for _, name := range slices.Sorted(maps.Keys(def.Files)) {
		fmt.Fprintf(digest, "file %q %q\n", name, def.Files[name].Contents)
	}
	for _, rewrite := range def.Rewrite {
		fmt.Fprintf(digest, "rewrite %q %q\n", rewrite.From, rewrite.To)
	}
	fmt.Fprintf(digest, "%q %q %q %d %d %t %q\n", def.SerDe, def.Framing, def.RecordStart, def.Mode, def.TrailingDelimiter, def.AllowMissingColumns, def.Timezone)
	fmt.Fprintf(digest, "record_bytes %d\n", def.Limits.RecordBytes)
	return fmt.Sprintf("%s (definition %x)", def.Name, digest.Sum(nil)[:8])
}
