package compat

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamserde/streamserde/cli"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

const (
	module     = "github.com/streamserde/streamserde"
	repository = "../.."
)

var must = kafkatest.Must

func TestMain(m *testing.M) {
	kafkatest.RunManyAtOnce()
	testscript.Main(m, map[string]func(){"streamserde": cli.Main})
}

// A site is a folder in which a user runs streamserde, and the cluster that it reaches.
type site struct {
	t   *testing.T
	dir string
	env []string
	*kafkatest.Cluster
}

// newSite has no cluster, and a folder that is empty.
func newSite(t *testing.T) *site { return &site{t: t, dir: t.TempDir()} }

// withCluster starts one, which configs name as ${BROKERS}.
func (s *site) withCluster() *site {
	s.Cluster = kafkatest.Start(s.t)
	s.env = append(s.env, "BROKERS="+s.ListenAddrs()[0])
	return s
}

func (s *site) withFiles(from string) *site {
	s.t.Helper()
	must(s.t, os.CopyFS(s.dir, os.DirFS(from)))
	return s
}

func (s *site) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, []byte(text), 0o644))
}

func (s *site) read(name string) string {
	s.t.Helper()
	return readFile(s.t, filepath.Join(s.dir, name))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

const emptyArgument = "''"

// command takes arguments that are separated by spaces.
func (s *site) command(line string) *exec.Cmd {
	args := strings.Fields(line)
	if i := slices.Index(args, emptyArgument); i >= 0 {
		args[i] = ""
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*kafkatest.Patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "streamserde", args...)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), s.env...)
	return cmd
}

// start leaves a command running, until its test ends at the latest.
func (s *site) start(line string) (*exec.Cmd, *kafkatest.Log) {
	s.t.Helper()
	cmd, log := s.command(line), kafkatest.NewLog(s.t)
	cmd.Stderr = log
	must(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd, log
}

// try waits for a command's end.
func (s *site) try(line string) (status int, stdout, stderr string) {
	s.t.Helper()
	var out, log strings.Builder
	cmd := s.command(line)
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(s.t, err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), log.String()
}

// run wants an exit status.
func (s *site) run(want int, line string) (stdout, stderr string) {
	s.t.Helper()
	status, stdout, stderr := s.try(line)
	if status != want {
		s.t.Fatalf("streamserde %s: exit status %d, want %d\n%s", line, status, want, stderr)
	}
	return stdout, stderr
}
