//go:build linux

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamserde/streamserde/internal/testkit/child"
	"github.com/streamserde/streamserde/internal/testkit/toolcache"
	"github.com/streamserde/streamserde/interop/hive"
)

var (
	//go:embed pom.xml
	streamsPOM []byte
	//go:embed Streams.java
	streamsSource []byte
)

// A peer is a program that reads one topic and writes another, until it is killed.
type peer struct {
	name    string
	copies  bool // its output is its input
	command func(r *rig, w *workload, input, output string) (*exec.Cmd, error)
}

// peers returns streamserde first.
func (r *rig) peers() []peer {
	var others []peer
	for _, path := range builds {
		others = append(others, peer{name: filepath.Base(path), command: streamserde(path, "at_least_once")})
	}
	others = append(others,
		peer{name: "Kafka Streams", command: kafkaStreams},
		peer{name: "Plain Go", command: goLoop(converting)},
		peer{name: "Copy loop", copies: true, command: goLoop(bare)},
		peer{name: "Tuned copy loop", copies: true, command: goLoop(tuned)})
	others = slices.DeleteFunc(others, func(p peer) bool { return slices.Contains(strings.Split(*without, ","), p.name) })
	return slices.Insert(others, 0, peer{name: "streamserde", command: streamserde(r.binary(), "at_least_once")})
}

func streamserde(binary, delivery string) func(*rig, *workload, string, string) (*exec.Cmd, error) {
	return func(r *rig, w *workload, input, output string) (*exec.Cmd, error) {
		tables, err := os.ReadFile(tablesFile)
		if err != nil {
			return nil, err
		}
		file := filepath.Join(r.dir, output+".yaml")
		return exec.Command(binary, "run", "-c", file), os.WriteFile(file, fmt.Appendf(tables, `
kafka: {brokers: [%q], group: %s, delivery: %s}
pipelines:
  - {name: bench, from: {topic: %s, table: %s}, to: {topic: %[2]s}}
`, r.addr, output, delivery, input, w.table.Name), 0o600)
	}
}

func goLoop(kind string) func(*rig, *workload, string, string) (*exec.Cmd, error) {
	return func(r *rig, w *workload, input, output string) (*exec.Cmd, error) {
		self, err := os.Executable()
		return exec.Command(self, loopCommand, kind, r.addr, input, output, w.table.Name), err
	}
}

func kafkaStreams(r *rig, w *workload, input, output string) (*exec.Cmd, error) {
	jars, err := r.streamsJars()
	if err != nil {
		return nil, err
	}
	var names, types []string
	for _, column := range w.table.Columns {
		names, types = append(names, column.Name), append(types, column.Type.String())
	}
	properties := map[string]string{
		"columns":          strings.Join(names, ","),
		"columns.types":    strings.Join(types, ":"),
		"columns.comments": strings.Repeat("none\x00", len(names)-1) + "none",
	}
	maps.Copy(properties, w.table.Properties)
	class := hive.LazySimple
	if properties["input.regex"] != "" {
		class = hive.Regex
	}
	text, err := json.Marshal(properties)
	// Of the JVM's collectors, the serial one takes the least CPU.
	java := exec.Command("java", "-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-Duser.timezone=UTC", "--add-opens=java.base/java.net=ALL-UNNAMED",
		"-classpath", ".:"+jars, "Streams", r.addr, input, output, class, string(text))
	java.Dir = r.dir
	return java, err
}

// compileStreams compiles beforehand, as a compiler in the peer would add to its memory.
func (r *rig) compileStreams() (jars string, err error) {
	jars, err = toolcache.Classpath(context.Background(), streamsPOM)
	source := filepath.Join(r.dir, "Streams.java")
	if err := errors.Join(err, os.WriteFile(source, streamsSource, 0o644)); err != nil {
		return "", err
	}
	_, err = child.Output(exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-classpath", jars, source))
	return jars, err
}

// A process is a running peer, with topics of its own.
type process struct {
	peer
	input, output string
	*child.Process
}

func (r *rig) start(ctx context.Context, kind peer, w *workload) (p *process, err error) {
	p = &process{peer: kind}
	if p.input, err = r.createTopic(ctx); err != nil {
		return nil, err
	}
	if p.output, err = r.createTopic(ctx); err != nil {
		return nil, err
	}
	cmd, err := p.command(r, w, p.input, p.output)
	if err != nil {
		return nil, err
	}
	p.Process, err = child.Start(cmd, filepath.Join(r.dir, p.output+".log"))
	return p, err
}

// discard kills a peer and frees its topics' disk.
func (r *rig) discard(p *process) error {
	p.Kill()
	return errors.Join(r.admin.DeleteTopic(p.input), r.admin.DeleteTopic(p.output))
}

func (p *process) alive() error {
	if p.HasExited() {
		return fmt.Errorf("it ended with %s", p.Cmd.ProcessState)
	}
	return nil
}

// blame adds the peer's name and the end of its log to an error.
func (p *process) blame(err error) error {
	return fmt.Errorf("%s: %w\n%s", p.name, err, p.LogTail())
}
