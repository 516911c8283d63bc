package cli

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// command runs a command line in this process.
func command(t *testing.T, stdin []byte, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(bytes.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errs)
	if got := execute(root); got != status {
		t.Fatalf("%s: status %d, want %d\n%s", strings.Join(args, " "), got, status, &errs)
	}
	return out.String(), errs.String()
}

func TestContainerFilesThroughEveryCommand(t *testing.T) {
	t.Parallel()
	const columns = "id int, price decimal(38,2), seen timestamp, tags map<string,array<string>>"
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"price":-%d.50,"seen":"1969-12-31T23:59:58.25","tags":{"a":["x",null],"b":[]}}`, i, i))
	}
	rows := strings.Join(lines, "\n") + "\n"
	cluster := kafkatest.Start(t)

	for _, format := range []string{"avro", "parquet", "orc"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			write := func(name, text string) string {
				path := filepath.Join(folder, name)
				kafkatest.Must(t, os.WriteFile(path, []byte(text), 0o600))
				return path
			}
			wantRows := func(got, _ string) {
				t.Helper()
				if got != rows {
					t.Fatalf("got %d bytes that begin %.200s", len(got), got)
				}
			}
			script := write("t.hql", "CREATE TABLE t ("+columns+") STORED AS "+format)
			stored, report := command(t, []byte(`{"id":"x"}`+"\n"+rows), exitFailure, "encode", "-c", script)
			if !strings.Contains(report, "stdin:1: column id") {
				t.Errorf("the bad row was reported as %q", report)
			}
			file := write("part-0", stored)
			var zipped bytes.Buffer
			z := gzip.NewWriter(&zipped)
			_, _ = z.Write([]byte(stored))
			kafkatest.Must(t, z.Close())
			wantRows(command(t, nil, exitSuccess, "decode", "-c", script, write("empty", ""), file))
			wantRows(command(t, zipped.Bytes(), exitSuccess, "decode", "-c", script))
			command(t, nil, exitFailure, "decode", "-c", script, write("cut", stored[:len(stored)-1]))

			config, _ := command(t, zipped.Bytes(), exitSuccess, "infer", "-t", "t", "-")
			wantRows(command(t, nil, exitSuccess, "decode", "-c", write("inferred.yaml", config), file))
			statement, _ := command(t, nil, exitSuccess, "infer", "--ddl", filepath.Join(folder, "empty"), file)
			wantRows(command(t, nil, exitSuccess, "decode", "-c", write("inferred.hql", statement), file))

			text := write("notes", "a,b\n1,2\n")
			for _, mixed := range [][]string{{text, file}, {file, text}} {
				_, report := command(t, nil, exitFailure, "infer", mixed[0], mixed[1])
				if !strings.Contains(report, "notes is text") || !strings.Contains(report, "part-0 is "+format) {
					t.Errorf("a mix of formats was reported as %q", report)
				}
			}

			narrow := write("narrow.hql", "CREATE TABLE t (id tinyint) STORED AS "+format)
			if got, report := command(t, nil, exitFailure, "decode", "-c", narrow, file); strings.Count(got, "\n") != 128 || !strings.Contains(report, "part-0:3000: column id") {
				t.Errorf("with a narrower column, got %d rows and %.200s", strings.Count(got, "\n"), report)
			}

			load := []string{"load", "-c", script, "--brokers", cluster.ListenAddrs()[0], "--topic", format, file}
			command(t, nil, exitUsage, load...)
			command(t, nil, exitSuccess, append(load, "--json")...)
			if got := cluster.Values(format); !slices.Equal(got, lines) {
				t.Errorf("the topic holds %d messages", len(got))
			}
		})
	}
}
