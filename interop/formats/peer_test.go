package formats_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/streamserde/streamserde/internal/testkit/toolcache"
	"github.com/streamserde/streamserde/interop/python"
	"github.com/streamserde/streamserde/serde"
)

// A request is one line to a peer. Its rows, and the reply's, have every scalar as a string.
type request struct {
	Task     string // a program and a verb, such as "hive write"
	Format   string
	Type     *typeTree // of a row
	Options  options
	Path     string
	Rows     []json.RawMessage
	Messages [][]byte
	Filter   *filter
}

// A filter is "Column = Value", or "Column IS NULL".
type filter struct {
	Column string
	Value  json.RawMessage
}

type reply struct {
	Rows        []json.RawMessage
	Messages    [][]byte
	Text, Error string
}

type options = map[string]string

type typeTree struct {
	Name, Kind, Text string
	Precision, Scale int
	Key, Elem        *typeTree   `json:",omitempty"`
	Fields           []*typeTree `json:",omitempty"`
}

func treeOf(name string, t *serde.Type) *typeTree {
	if t == nil {
		return nil
	}
	tree := &typeTree{name, t.Kind.String(), t.String(), t.Precision, t.Scale, treeOf("", t.Key), treeOf("", t.Elem), nil}
	for _, field := range t.Fields {
		tree.Fields = append(tree.Fields, treeOf(field.Name, field.Type))
	}
	return tree
}

// A peer is a process that starts with its first request and serves all the tests.
type peer struct {
	command func() (*exec.Cmd, error)

	mu       sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	failure  error // to start
}

var java, cpython = &peer{command: javaCommand}, &peer{command: pythonCommand}

func javaCommand() (*exec.Cmd, error) {
	pom, err := os.ReadFile("testdata/pom.xml")
	if err != nil {
		return nil, err
	}
	jars, err := toolcache.Jars(context.Background(), pom)
	if err != nil {
		return nil, err
	}
	// Hadoop brings older copies of Avro and Guava, so Hive's jar goes first.
	hive, err := filepath.Glob(filepath.Join(filepath.Dir(jars), "hive-exec-*.jar"))
	if len(hive) != 1 {
		return nil, errors.Join(err, fmt.Errorf("no hive-exec in %s", jars))
	}
	classes := filepath.Join(scratch, "classes")
	classpath := classes + ":" + hive[0] + ":" + jars
	_, err = output(exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-classpath", classpath, "-sourcepath", "testdata", "-d", classes, "testdata/Peer.java"))
	return exec.Command("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms256m", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US",
		"--add-opens=java.base/java.net=ALL-UNNAMED", "--add-opens=java.base/java.util=ALL-UNNAMED", "-classpath", classpath, "Peer"), err
}

func pythonCommand() (*exec.Cmd, error) {
	interpreter, err := python.Interpreter(context.Background())
	return exec.Command(interpreter, "-B", "testdata/peer.py"), err
}

func (p *peer) start() error {
	cmd, err := p.command()
	if err != nil {
		return err
	}
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	p.cmd, p.requests, p.replies = cmd, stdin, json.NewDecoder(stdout)
	return nil
}

func (p *peer) ask(r request) (answer reply, err error) {
	line, err := json.Marshal(r)
	if err != nil {
		return answer, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cmd == nil && p.failure == nil {
		p.failure = p.start()
	}
	if p.failure != nil {
		return answer, p.failure
	}
	if _, err = p.requests.Write(append(line, '\n')); err == nil {
		err = p.replies.Decode(&answer)
	}
	if err != nil {
		err = errors.Join(err, p.stop()) // the next request starts another
	} else if answer.Error != "" {
		err = fmt.Errorf("%.2500s", answer.Error)
	}
	if err != nil {
		return answer, fmt.Errorf("%s: %w", r.Task, err)
	}
	return answer, nil
}

func (p *peer) stop() error {
	if p.cmd == nil {
		return nil
	}
	defer func() { p.cmd = nil }()
	return errors.Join(p.requests.Close(), p.cmd.Wait())
}
