// Package hive asks Apache Hive's own SerDes what they read and write. Its
// tests hold streamserde's hive mode to those answers.
package hive

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/streamserde/streamserde/internal/testkit/toolcache"
	"github.com/streamserde/streamserde/serde"
)

// The SerDes that the oracle has.
const (
	LazySimple   = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	MultiDelimit = "org.apache.hadoop.hive.serde2.MultiDelimitSerDe"
	Regex        = "org.apache.hadoop.hive.serde2.RegexSerDe"
	OpenCSV      = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	JSON         = "org.apache.hadoop.hive.serde2.JsonSerDe"
)

var (
	//go:embed pom.xml
	pom []byte
	//go:embed Oracle.java
	program []byte
)

// An Oracle is a JVM with Hive's SerDes in it. It is for one goroutine at a time.
type Oracle struct {
	dir     string
	jvm     *exec.Cmd
	stdin   io.WriteCloser
	replies *json.Decoder
}

// An Answer is a record, a JSON row, or the reason for giving neither.
type Answer struct {
	Output  []byte
	Refusal string
}

func (a Answer) String() string {
	if a.Refusal != "" {
		return "refused: " + a.Refusal
	}
	return fmt.Sprintf("%#q", a.Output)
}

type request struct {
	Class      string
	Properties map[string]string
	Write      bool
	Inputs     [][]byte
}

// Start has Maven fetch Hive, and starts the JVM. That ends with Close, or with this process.
func Start() (*Oracle, error) {
	dir, err := os.MkdirTemp("", "hive-oracle-")
	if err != nil {
		return nil, err
	}
	o := &Oracle{dir: dir}
	if err := o.start(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return o, nil
}

func (o *Oracle) start() error {
	jars, err := toolcache.Classpath(context.Background(), pom)
	if err != nil {
		return fmt.Errorf("fetching Hive needs Maven and Java 17: %w", err)
	}
	if err := os.WriteFile(filepath.Join(o.dir, "Oracle.java"), program, 0o644); err != nil {
		return err
	}
	o.jvm = exec.Command("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8",
		"-Duser.timezone=UTC", "-Duser.language=en", "-Duser.country=US",
		"--add-opens=java.base/java.net=ALL-UNNAMED", "-classpath", jars, "Oracle.java")
	o.jvm.Dir, o.jvm.Stderr = o.dir, os.Stderr
	if o.stdin, err = o.jvm.StdinPipe(); err != nil {
		return err
	}
	stdout, err := o.jvm.StdoutPipe()
	if err != nil {
		return err
	}
	o.replies = json.NewDecoder(stdout)
	return o.jvm.Start()
}

// Close ends the JVM.
func (o *Oracle) Close() error {
	return errors.Join(o.stdin.Close(), o.jvm.Wait(), os.RemoveAll(o.dir))
}

// Read returns Hive's row, as JSON, for each record. The table's SerDe is a class name.
func (o *Oracle) Read(table serde.Table, records [][]byte) ([]Answer, error) {
	return o.ask(table, false, records)
}

// Write returns Hive's record for each JSON row.
func (o *Oracle) Write(table serde.Table, rows [][]byte) ([]Answer, error) {
	return o.ask(table, true, rows)
}

func (o *Oracle) ask(table serde.Table, write bool, inputs [][]byte) ([]Answer, error) {
	var names, types []string
	for _, column := range table.Columns {
		names, types = append(names, column.Name), append(types, column.Type.String())
	}
	properties := map[string]string{
		"columns":          strings.Join(names, ","),
		"columns.types":    strings.Join(types, ":"),
		"columns.comments": strings.Repeat("none\x00", len(names)-1) + "none",
	}
	maps.Copy(properties, table.Properties)
	question := request{Class: table.SerDe, Properties: properties, Write: write}
	for _, input := range inputs {
		question.Inputs = append(question.Inputs, append([]byte{}, input...)) // nil would be sent as null
	}
	if err := json.NewEncoder(o.stdin).Encode(question); err != nil {
		return nil, fmt.Errorf("asking Hive: %w", err)
	}
	var answers []Answer
	if err := o.replies.Decode(&answers); err != nil {
		return nil, fmt.Errorf("reading Hive's reply: %w", err)
	}
	return answers, nil
}
