package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestEveryCommandHasAnExampleOfItself(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		if !strings.Contains(cmd.Example, "streamserde "+cmd.Name()) {
			t.Errorf("%s has the examples %q", cmd.Name(), cmd.Example)
		}
	}
}

func TestAFlagHasOneFormInEveryCommand(t *testing.T) {
	formOf, nameOf := map[string]string{}, map[string]string{}
	for _, cmd := range newRootCommand().Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			form := flag.Value.Type() + " -" + flag.Shorthand
			if formOf[flag.Name] = cmp.Or(formOf[flag.Name], form); formOf[flag.Name] != form {
				t.Errorf("%s --%s is %s, and elsewhere %s", cmd.Name(), flag.Name, form, formOf[flag.Name])
			}
			if nameOf[flag.Shorthand] = cmp.Or(nameOf[flag.Shorthand], flag.Name); flag.Shorthand != "" && nameOf[flag.Shorthand] != flag.Name {
				t.Errorf("%s -%s is --%s, and elsewhere --%s", cmd.Name(), flag.Shorthand, flag.Name, nameOf[flag.Shorthand])
			}
			if flag.Value.Type() != "bool" && strings.Count(flag.Usage, "`") != 2 {
				t.Errorf("the help of %s --%s does not name its value", cmd.Name(), flag.Name)
			}
		})
	}
}

func TestEveryCommandRefusesAnEmptyValue(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() != "string" {
				return
			}
			if _, stderr := command(t, nil, exitUsage, cmd.Name(), "--"+flag.Name+"="); !strings.Contains(stderr, "--"+flag.Name+" is empty") {
				t.Errorf("%s says %q", cmd.Name(), stderr)
			}
		})
	}
}

func TestMistakesInFlagsHaveOneShape(t *testing.T) {
	for line, want := range map[string]string{
		"decode --mode lax":                `--mode is strict or hive, not "lax"`,
		"peek --topic t -n ten":            `--rows is a whole number, not "ten"`,
		"peek --topic t --partition 1,b":   `--partition is a comma-separated list of whole numbers, not "1,b"`,
		"load --topic t --rate NaN":        `--rate is a number of messages a second, above 0, not "NaN"`,
		"run --until-end=soon":             `--until-end is true or false, not "soon"`,
		"run --untilend":                   "unknown flag: --untilend; did you mean --until-end?",
		"run feeds.yaml":                   "the config follows -c, as in: streamserde run -c feeds.yaml",
		"describe --preset nginx -c a.hql": "--preset and --config do not go together; choose one",
		"redrive --dead-letter ..":         `--dead-letter: ".." cannot be a topic's name`,
		"peek --format csv":                "--format is table or json, not \"csv\"\nname the topic to read, as in: --topic orders.raw",
	} {
		args := strings.Fields(line)
		want = "streamserde: " + want + "\nRun 'streamserde " + args[0] + " --help' for usage.\n"
		if stdout, stderr := command(t, nil, exitUsage, args...); stdout != "" || stderr != want {
			t.Errorf("%s says %q, want %q", line, stdout+stderr, want)
		}
	}
}

func TestDecodeWritesAFileInTheModeGiven(t *testing.T) {
	folder := t.TempDir()
	script, output := filepath.Join(folder, "t.hql"), filepath.Join(folder, "rows.jsonl")
	kafkatest.Must(t, os.WriteFile(script, []byte("CREATE TABLE t (n int)"), 0o600))
	stdout, _ := command(t, []byte("x\n"), exitSuccess, "decode", "-c", script, "--mode", "HIVE", "-o", output)
	if rows, _ := os.ReadFile(output); string(rows) != `{"n":null}`+"\n" || stdout != "" {
		t.Errorf("wrote %q, and printed %q", rows, stdout)
	}
}
