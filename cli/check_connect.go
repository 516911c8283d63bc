package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/kafka"
	"github.com/streamserde/streamserde/internal/runner"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/serde"
)

// checkCluster reports on all that run would need of the cluster, and changes no topic or group.
func checkCluster(ctx context.Context, w io.Writer, cfg *config.Config) error {
	cluster, err := kafka.Connect(ctx, cfg.Kafka.Brokers, cfg.Kafka.Security)
	if err != nil {
		return err
	}
	defer cluster.Close()
	show.Printf(w, "connected to %s (%s)", cluster, cfg.Kafka.Security)

	pipelines := cfg.Pipelines
	if cfg.HasPatterns() {
		names, err := cluster.TopicNames(ctx)
		if err != nil {
			return err
		}
		if pipelines, _, err = cfg.Resolve(names); err != nil {
			return err
		}
	}
	for _, declared := range cfg.Pipelines {
		if !slices.ContainsFunc(pipelines, func(p config.Pipeline) bool { return p.Name == declared.Name }) {
			show.Printf(w, "pipeline %s: no topic that this user may see matches %s yet", declared.Name, declared.From)
		}
	}

	needs := runner.Needs(&cfg.Kafka, pipelines)
	found := cluster.Inspect(ctx, needs)
	problems := slices.Concat(found.Unreachable, found.Denied, []error{found.Undecided})
	if len(cfg.Pipelines) > 0 { // a config without any is for other commands
		problems = append(problems, checkRunnable(cfg))
	}
	if k := &cfg.Kafka; k.Group != "" && found.Undecided == nil {
		problems = append(problems, cluster.TrySessionTimeout(ctx, k.Group, k.SessionTimeout))
		if needs.Transactions {
			problems = append(problems, cluster.TryTransactionTimeout(ctx, k.Group, k.TransactionTimeout))
		}
	}
	if found.Denied == nil && found.Undecided == nil && len(pipelines) > 0 {
		problems = append(problems, runner.CheckTargets(ctx, cluster, pipelines))
		if cfg.Kafka.Group != "" {
			problems = append(problems, runner.CheckOffsets(ctx, cluster, cfg, pipelines))
		}
	}
	for _, topic := range found.Missing {
		switch {
		case !slices.Contains(needs.Write, topic):
			problems = append(problems, fmt.Errorf("topic %s does not exist; create it, or correct from.topic", topic))
		case !needs.Create:
			problems = append(problems, fmt.Errorf("topic %s does not exist; create it, or set kafka.create_topics: true", topic))
		default:
			show.Printf(w, "topic %s does not exist; run would create it", topic)
		}
	}
	if err := errors.Join(append(problems, checkRegistry(ctx, w, cfg, pipelines))...); err != nil {
		return err
	}
	show.Printf(w, "the cluster is ready: %s, and no permission was refused", show.Count(found.Brokers, "broker"))
	return nil
}

// checkRegistry reports on all that the pipelines would ask of the schema registry, and changes nothing.
func checkRegistry(ctx context.Context, w io.Writer, cfg *config.Config, pipelines []config.Pipeline) error {
	if cfg.Registry == nil {
		return nil
	}
	subjects, err := cfg.Registry.Ping(ctx)
	if err != nil {
		return err
	}
	show.Printf(w, "connected to %s (%s)", cfg.Registry, show.Count(subjects, "subject"))

	var problems []error
	for _, p := range pipelines {
		if source, isFramed := registrationOf(cfg, p.FromTable, p.From); isFramed {
			isThere, err := cfg.Registry.HasSubject(ctx, source.Subject)
			problems = append(problems, err)
			if err == nil && !isThere {
				show.Printf(w, "pipeline %s: the registry has no subject %s; if the topic has messages, check that it is theirs", p.Name, source.Subject)
			}
		}
		if target, isFramed := registrationOf(cfg, p.ToTable, p.To); isFramed {
			outcome, err := cfg.Registry.Try(ctx, target)
			problems = append(problems, err)
			if err == nil {
				show.Printf(w, "pipeline %s: %s", p.Name, outcome)
			}
		}
	}
	return errors.Join(problems...)
}

func registrationOf(cfg *config.Config, table, topic string) (_ serde.Registration, usesRegistry bool) {
	if table == "" || topic == "" { // JSON rows, or a directory
		return serde.Registration{}, false
	}
	return cfg.Table(table).Registration(topic)
}
