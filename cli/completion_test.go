package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config/preset"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestCompletions(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "feeds.yaml")
	kafkatest.Must(t, os.WriteFile(path, []byte(numbersConfig), 0o600))
	// The last word is cobra's directive: 0 offers files, 4 offers none, and 8 those with the extensions.
	for line, want := range map[string]string{
		"red":                            "redrive :4",
		"run -c ":                        "yaml yml hql sql ddl q :8",
		"run -c CONFIG ":                 ":4",
		"run --brokers ":                 ":4",
		"run --brokers b --emb":          ":4",
		"run --log-level ":               "debug info warn error :4",
		"decode -c CONFIG ":              ":0",
		"decode -c CONFIG -t ":           "pairs numbers :4",
		"decode -c CONFIG -p ":           "rows narrow :4",
		"decode -c absent.yaml -t ":      ":4",
		"decode -t ":                     ":4",
		"describe --mode ":               "strict hive :4",
		"describe --preset ":             strings.Join(preset.Names(), " ") + " :4",
		"encode -o ":                     ":0",
		"encode --extra-keys ":           "refuse ignore :4",
		"load -c CONFIG --to ":           "pairs numbers :4",
		"load -c CONFIG -t pairs --key ": "n note :4",
		"load --delivery ":               "at_least_once exactly_once :4",
		"peek -c CONFIG --topic ":        "in in.dlq narrow out :4",
		"redrive -c CONFIG --through ":   "rows narrow :4",
	} {
		args := strings.Split(cobra.ShellCompNoDescRequestCmd+" "+line, " ")
		if i := slices.Index(args, "CONFIG"); i >= 0 {
			args[i] = path
		}
		stdout, _ := command(t, nil, exitSuccess, args...)
		if got := strings.Join(strings.Fields(stdout), " "); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}
