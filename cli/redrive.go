package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/monitor"
	"github.com/streamserde/streamserde/internal/redrive"
	"github.com/streamserde/streamserde/internal/show"
)

type redriveFlags struct {
	config     configFlag
	brokers    brokersFlag
	logs       logFlags
	pipeline   string
	through    string
	deadLetter string
	dryRun     bool
	requireAll bool
}

func newRedriveCommand() *cobra.Command {
	var flags redriveFlags
	cmd := &cobra.Command{
		Use:   "redrive -c CONFIG -p PIPELINE",
		Short: "Send dead letters through their pipeline again",
		Long: `Redrive converts a pipeline's dead letters with the config as it is now, and
writes them to its target with their key, headers and timestamp. Use it after
mending the table. It can run beside "run".

Running it again repeats nothing, even after a crash. What still fails stays a
dead letter, and changes the exit status only with --require-all. The summary
goes to stderr.`,
		Example: `  streamserde redrive -c feeds.yaml -p orders --dry-run   # see what the mended table would do
  streamserde redrive -c feeds.yaml -p orders --require-all && echo "none is left"`,
		Args: flags.config.noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.logs.withLog(cmd, func(log *slog.Logger, _ *monitor.Terminal) error { return flags.run(cmd, log) })
		},
	}
	flags.config.register(cmd)
	pipelineFlag(cmd, &flags.pipeline, "pipeline", "p", "use this `pipeline` of the config; needed when it has several")
	pipelineFlag(cmd, &flags.through, "through", "", "convert the letters with this other `pipeline` of the same topic, and leave those that it does not match")
	topicFlag(cmd, &flags.deadLetter, "dead-letter", "read this `topic` in place of the pipeline's dead_letter")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "print the summary, and write nothing")
	cmd.Flags().BoolVar(&flags.requireAll, "require-all", false, "exit with 1 if any of the pipeline's letters still fails")
	flags.brokers.register(cmd)
	flags.logs.register(cmd, "warn")
	flags.logs.registerValues(cmd)
	return cmd
}

func (f *redriveFlags) run(cmd *cobra.Command, log *slog.Logger) error {
	cfg, err := f.config.load(cmd)
	if err != nil {
		return err
	}
	p, err := f.pick(cfg)
	if err := errors.Join(err, f.brokers.apply(cmd, cfg)); err != nil {
		return usageError{err}
	}

	ctx, release := stopOnSignal(cmd.Context(), log)
	defer release()
	if cfg.Registry.WaitOut(ctx, log); f.dryRun {
		cfg.Registry.Rehearse()
	}
	request := redrive.Request{Config: cfg, Pipeline: p, Diverted: f.through != "", DeadLetter: f.deadLetter, DryRun: f.dryRun, Log: log}
	request.Disclosure = f.logs.disclosure(cmd, cfg)
	summary, err := request.Run(ctx)
	if summary != nil {
		f.report(cmd, summary, log)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return errStopped
	case err == nil && f.requireAll && summary.Remaining() > 0:
		return errReported
	default:
		return err
	}
}

func (f *redriveFlags) report(cmd *cobra.Command, summary *redrive.Summary, log *slog.Logger) {
	changes := describeChanges(summary.Work())
	if f.logs.isJSON() {
		logResult(cmd.Context(), log, "redrive summary", append(summary.Attrs(), slog.Any("changes", append([]string{}, changes...)))...)
		return
	}
	summary.Print(cmd.ErrOrStderr())
	for _, change := range changes {
		fmt.Fprintln(cmd.ErrOrStderr(), show.Line(change))
	}
}

// pick returns the pipeline, if the config has all that its redrive needs.
func (f *redriveFlags) pick(cfg *config.Config) (*config.Pipeline, error) {
	p, err := findPipeline(cfg, f.pipeline)
	if p == nil {
		return nil, err
	}
	problems := []error{err}
	if f.through != "" {
		problems = []error{f.divert(cfg, p)}
	} else if p.Directory != nil {
		problems = append(problems, refuseRedrive(p))
	}
	if cfg.Kafka.Group == "" {
		problems = append(problems, fmt.Errorf("%s needs kafka.group, after which the redrive's own group is named", cfg.Path))
	}
	return p, errors.Join(problems...)
}

// divert gives p's letters the conversion and the output of another pipeline.
func (f *redriveFlags) divert(cfg *config.Config, p *config.Pipeline) error {
	other, err := findPipeline(cfg, f.through)
	switch {
	case err != nil:
		return fmt.Errorf("--through: %w", err)
	case other.Directory != nil:
		return fmt.Errorf("--through: %w", refuseRedrive(other))
	case other.From != p.From:
		return fmt.Errorf("--through: pipeline %s reads %s, and the dead letters of %s came from %s", other.Name, other.From, p.Name, p.From)
	}
	p.Conversion, p.FromTable, p.To, p.Directory = other.Conversion, other.FromTable, other.To, nil
	return nil
}

// refuseRedrive says how to get the dead letters of a pipeline that writes files into them.
func refuseRedrive(p *config.Pipeline) error {
	letters := cmp.Or(p.DeadLetter, p.From+".dlq")
	return fmt.Errorf("pipeline %s writes files, which redrive cannot; give a copy of it a config and a kafka.group of their own, with from.topic: %s, "+
		"and use run --until-end, which adds each mended row to the directory once", p.Name, letters)
}
