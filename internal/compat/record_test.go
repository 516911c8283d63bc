package compat

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

var recordAs = flag.String("record", "", "the `version`, such as v2, whose fixtures TestRecord makes")

// TestRecord leaves work half done with the current code, and keeps what that stored.
func TestRecord(t *testing.T) {
	if *recordAs == "" {
		t.Skip("only for a new version of a stored format; give -record")
	}
	for name, story := range map[string]func(*site){
		"dead-letters":       leaveDeadLetters,
		"load-at-least-once": func(s *site) { leaveLoad(s, "at_least_once", os.Interrupt) },
		"load-exactly-once":  func(s *site) { leaveLoad(s, "exactly_once", os.Kill) },
		"batch-committed":    func(s *site) { leaveBatch(s, true) },
		"batch-uncommitted":  func(s *site) { leaveBatch(s, false) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t).withCluster()
			story(s)
			s.saveCluster()
			// This refuses to write over a file.
			must(t, os.CopyFS(filepath.Join("testdata", *recordAs, name), os.DirFS(s.dir)))
		})
	}
}

const orderTime = 1709211900000

// order is a message whose total is too large for decimal(5,2).
func order(id int, note string) message {
	return message{
		Key: fmt.Sprint("key-", id), Value: fmt.Sprintf("%d|1000.50|%s", id, note),
		Headers: [][2]string{{"trace", fmt.Sprint("trace-", id)}}, Time: orderTime + int64(id),
	}
}

// leaveDeadLetters leaves order 1 redriven, 2 and 4 waiting, and 3 cut to a value that would convert.
func leaveDeadLetters(s *site) {
	const config = `kafka: {brokers: "${BROKERS}", group: shop}
tables:
  orders:
    columns: id int, total decimal(%d,2), note string
    properties: {field.delim: "|"}
pipelines:
  - name: orders-in
    from: {topic: orders.raw, table: orders}
    to: {topic: orders.json}
`
	s.write("narrow.yaml", fmt.Sprintf(config, 5))
	s.write("mended.yaml", fmt.Sprintf(config, 9))
	s.Create("orders.raw", 1, "retention.ms=-1")
	s.Create("orders.raw.dlq", 1, "retention.ms=-1", "max.message.bytes=2048")
	s.send("orders.raw", order(1, "gift"))
	s.run(0, "run -c narrow.yaml --until-end")
	s.run(0, redriveCommand)
	s.send("orders.raw", order(2, "gift"), order(3, kafkatest.RandomText(5000)), order(4, "gift"))
	s.run(0, "run -c narrow.yaml --until-end")
}

// leaveLoad stops a load in the second of three files, each of which has a bad record.
func leaveLoad(s *site, delivery string, signal os.Signal) {
	s.write("feeds.yaml", fmt.Sprintf(`kafka: {brokers: "${BROKERS}", group: shop, delivery: %s}
tables:
  orders:
    columns: id int, tags array<string>, total decimal(9,2)
    properties: {field.delim: "|", skip.header.line.count: 1}
    rewrite: [{from: "~~", to: "|"}]
    timezone: Asia/Shanghai
    trailing_delimiter: never
    missing_columns: allow
`, delivery))
	for part := range 3 {
		text := "id~~tags~~total\n"
		for id := part*10 + 1; id <= part*10+10; id++ {
			if text += fmt.Sprintf("%d~~new~~1.50\n", id); id%10 == 1 {
				text += fmt.Sprintf("bad-%d\n", part)
			}
		}
		s.write(fmt.Sprintf("exports/part-%d", part), text)
	}
	s.Create("orders.json", 1)
	load, _ := s.start(loadCommand + " --rate 7")
	kafkatest.Await(s.t, "half of the messages", func() bool { return len(s.Values("orders.json")) >= 17 })
	must(s.t, load.Process.Signal(signal))
	_ = load.Wait() // it fails, having been stopped
}

// leaveBatch has visits 1 and 2 published, and 3 to 6 sealed. The run is killed as it commits those.
func leaveBatch(s *site, commitArrives bool) {
	s.write("feeds.yaml", `kafka: {brokers: "${BROKERS}", group: lake}
tables:
  visits:
    columns: id int, day date
    properties: {field.delim: "|"}
  archived:
    columns: id int
    partitioned_by: day date
pipelines:
  - name: archive
    from: {topic: visits.raw, table: visits}
    to: {directory: lake, table: archived, file_age: 3s}
  - name: stream
    from: {topic: visits.raw, table: visits}
    to: {topic: visits.json}
`)
	s.Create("visits.raw", 1)
	s.Write("visits.raw", 0, visit(1), visit(2))
	s.run(0, archiveCommand)

	s.Write("visits.raw", 0, visit(3), visit(4), visit(5), visit(6))
	run, _ := s.start("run -c feeds.yaml")
	s.ControlKey(int16(kmsg.OffsetCommit), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.OffsetCommitRequest).Topics[0].Partitions[0].Offset < 6 {
			return nil, nil, false
		}
		s.DropControl()
		if err := run.Process.Kill(); err != nil {
			s.t.Error(err)
		}
		if commitArrives {
			return nil, nil, false
		}
		return nil, errors.New("the commit is lost"), true
	})
	_ = run.Wait() // it fails, having been killed
}

func visit(id int) string { return fmt.Sprintf("%d|2024-03-0%d", id, 1+id%2) }
