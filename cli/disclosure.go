package cli

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/pipeline"
)

// registerValues adds --log-values, for a command that reads records from topics.
func (f *logFlags) registerValues(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.values, "log-values", false, "also log why each bad record is bad, which quotes the record")
}

// disclosure decides how much of a record the log may show. Its peek commands name the program and
// the config as this command line did, and the brokers if those are not the config's.
func (f *logFlags) disclosure(cmd *cobra.Command, cfg *config.Config) pipeline.Disclosure {
	common := []string{os.Args[0], "peek", "-c", cfg.Path}
	if cmd.Flags().Changed("brokers") || cmd.Flags().Changed("embedded") {
		common = append(common, "--brokers", strings.Join(cfg.Kafka.Brokers, ","))
	}
	reading := map[string][]string{} // by pipeline
	for _, p := range cfg.Pipelines {
		reading[p.Name] = []string{"--json"}
		if p.FromTable != "" {
			reading[p.Name] = []string{"-t", p.FromTable}
		}
	}
	return pipeline.Disclosure{Values: f.values, Peek: func(name string, at pipeline.Origin) string {
		place := []string{"--topic", at.Topic, "--partition", strconv.Itoa(int(at.Partition)), "--offset", strconv.FormatInt(at.Offset, 10)}
		return shellCommand(slices.Concat(common, reading[name], place))
	}}
}

var plainShellWord = regexp.MustCompile(`^[\w.,:/+@-]+$`)

// shellCommand quotes the words for a POSIX shell.
func shellCommand(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainShellWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
