//go:build publicdata

package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

// TestInferOnPublicData gives infer nothing but the input of each delimited or CSV
// case whose records all have their table's field count. With -v it lists every case.
func TestInferOnPublicData(t *testing.T) {
	file, err := os.ReadFile(sharedFile("public-data.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var eligible, read int
	for line := range bytes.Lines(file) {
		var c testCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		table, input := c.definition(t), c.Input+string(c.InputBytes)
		if format, _ := serde.Lookup(table.SerDe); c.Command != "decode" || format.Name != "lazysimple" && format.Name != "csv" {
			continue
		}
		if ragged := raggedRecords(t, table, input); ragged > 0 {
			t.Logf("left out  %s: %d records have another field count", c.Name, ragged)
			continue
		}
		eligible++
		if how, err := inferAndDecode(t, input, len(c.Rows), len(table.Columns)); err != nil {
			t.Logf("MISSED    %s: %v", c.Name, err)
		} else {
			t.Logf("read      %s, by %s", c.Name, how)
			read++
		}
	}
	t.Logf("%d of %d eligible cases", read, eligible)
	if eligible == 0 || read*10 < eligible*9 {
		t.Error("want at least 90%")
	}
}

func (c testCase) definition(t *testing.T) table.Definition {
	if c.Table == nil {
		return loadTable(t, "table.hql", c.DDL)
	}
	return loadTable(t, "table.yaml", `{"tables": {"t": `+string(c.Table)+`}}`)
}

func loadTable(t *testing.T, name, text string) table.Definition {
	cfg, err := config.LoadFS(fstest.MapFS{name: {Data: []byte(text)}}, name)
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Tables[0].Definition()
}

// A fieldFaults counts the records that have too few fields or too many.
type fieldFaults int

func (*fieldFaults) Notice(int, string) {}

func (n *fieldFaults) BadRecord(_ int, bad *serde.BadRecord) {
	if bad.Fault == serde.FaultFields {
		*n++
	}
}

// raggedRecords reads input strictly, with every column a string so that only the count can be wrong.
func raggedRecords(t *testing.T, def table.Definition, input string) fieldFaults {
	def.Mode, def.Columns = serde.Strict, make([]serde.Field, len(def.Columns))
	for i := range def.Columns {
		def.Columns[i] = serde.Field{Name: fmt.Sprint("c", i), Type: &serde.Type{Kind: serde.String}}
	}
	compiled, err := table.Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	conversion, err := pipeline.NewConversion(compiled, nil, expr.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var faults fieldFaults
	converter := fileconv.New(conversion, io.Discard)
	if err := cmp.Or(converter.Convert(strings.NewReader(input), &faults), converter.Close()); err != nil {
		t.Fatal(err)
	}
	return faults
}

// inferAndDecode returns the config's line that names a SerDe or a ready table.
func inferAndDecode(t *testing.T, input string, rows, columns int) (how string, err error) {
	run := func(args ...string) (string, error) {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
		cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), asCommand+"=1"), strings.NewReader(input), &stderr
		stdout, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%s: %w: %.300s", args[0], err, stderr.String())
		}
		return string(stdout), nil
	}
	proposal, err := run("infer")
	if err != nil {
		return "", err
	}
	path := filepath.Join(t.TempDir(), "inferred.yaml")
	if err := os.WriteFile(path, []byte(proposal), 0o644); err != nil {
		t.Fatal(err)
	}
	decoded, err := run("decode", "-c", path)
	if err != nil {
		return "", err
	}
	gotRows, gotColumns := strings.Count(decoded, "\n"), len(loadTable(t, "inferred.yaml", proposal).Columns)
	if gotRows != rows || gotColumns != columns {
		return "", fmt.Errorf("got %d rows of %d columns, want %d of %d", gotRows, gotColumns, rows, columns)
	}
	for line := range strings.Lines(proposal) {
		if strings.HasPrefix(line, "    serde: ") || strings.HasPrefix(line, "    preset: ") {
			how = strings.TrimSpace(line)
		}
	}
	return how, nil
}
