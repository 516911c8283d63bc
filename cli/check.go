package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
)

type checkFlags struct {
	config  configFlag
	brokers brokersFlag
	connect bool
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check -c CONFIG",
		Short: "Find a config's mistakes, and with --connect the cluster's",
		Long: `Check reads a config and compiles its tables and pipelines. It reports all the
mistakes together, each with its line and the likely fix, and exits with 2.

For a sound config it lists the tables and pipelines, and any source columns
that a pipeline leaves out. Warnings do not change the exit status. For each
directory that is written, it prints a CREATE EXTERNAL TABLE on stdout.

With --connect it then tries the brokers' addresses, TLS, the credentials, the
topics, the timeouts and each permission that run needs, and exits with 1 if any
fails. It joins no group and writes to no topic, so it is safe beside live
instances.`,
		Example: `  streamserde check -c configs/pipes.yaml
  KAFKA_BROKERS=kafka-1:9092,kafka-2:9092 streamserde check -c configs/nested.yaml
  streamserde check -c feeds.yaml --connect --brokers kafka-1:9093`,
		Args: flags.config.noArguments,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if !flags.connect && cmd.Flags().Changed("brokers") {
				return errors.New("--brokers is used only with --connect")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.config.register(cmd)
	cmd.Flags().BoolVar(&flags.connect, "connect", false, "also try the cluster: addresses, TLS, credentials, topics and permissions")
	flags.brokers.register(cmd)
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command) error {
	cfg, err := f.config.load(cmd)
	if err != nil {
		return err
	}
	if f.connect {
		if err := f.brokers.apply(cmd, cfg); err != nil {
			return usageError{err}
		}
	}
	summarizeConfig(cmd.ErrOrStderr(), cfg)
	printTables(cmd.OutOrStdout(), cfg.Pipelines)
	if !f.connect {
		return nil
	}
	return checkCluster(cmd.Context(), cmd.ErrOrStderr(), cfg)
}

func summarizeConfig(w io.Writer, cfg *config.Config) {
	for _, table := range cfg.Tables {
		def := table.Definition()
		format, _ := serde.Lookup(def.SerDe)
		show.Printf(w, "table %s: %s, %s", def.Name, format.Name, show.Count(len(def.Columns), "column"))
	}
	for _, p := range cfg.Pipelines {
		show.Printf(w, "pipeline %s: %s (%s) -> %s (%s); %s", p.Name,
			p.From, cmp.Or(p.FromTable, "JSON"), p.Target(), cmp.Or(p.ToTable, "JSON"), describeOnError(p))
		if p.Unwritable != nil {
			show.Printf(w, "  run will refuse it until table %s is mended", p.ToTable)
		} else if columns := p.Conversion.LeftOut; len(columns) > 0 {
			show.Printf(w, "  leaves out %s: %s", show.Count(len(columns), "source column"), strings.Join(columns, ", "))
		}
	}
	if len(cfg.Pipelines) > 0 && cfg.Kafka.Group == "" {
		show.Printf(w, "run will need kafka.group, which is not set")
	}
	show.Printf(w, "%s is valid: %s, %s, %s", cfg.Path,
		show.Count(len(cfg.Tables), "table"), show.Count(len(cfg.Pipelines), "pipeline"), show.Count(len(cfg.Warnings), "warning"))
}

func describeOnError(p config.Pipeline) string {
	switch p.OnError {
	case pipeline.Skip:
		return "bad records are skipped"
	case pipeline.Stop:
		return "a bad record stops the run"
	default:
		return "bad records go to " + p.DeadLetter
	}
}
