package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/storage"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
)

func newDecodeCommand() *cobra.Command {
	var table tableFlags
	var name, output string
	var folderColumns []string
	cmd := &cobra.Command{
		Use:   "decode -c CONFIG [-t TABLE | -p PIPELINE] [-o FILE] [FILE...]",
		Short: "Read files through a table, and print JSON lines",
		Long: `Decode reads files, folders, globs or stdin through a table, compressed or not,
and prints one JSON object for each row. With -p, it prints what a pipeline would
write for the same records, after its match, ignore, field and shape.

A bad record is reported with its file, line, column and reason, and the rest
are still converted. The exit status is then 1.`,
		Example: `  streamserde decode -c feeds.yaml -t users users.txt
  streamserde decode -c feeds.yaml -p details exports/
  tail -f access.log | streamserde decode -c weblog.yaml`,
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			from, conversion, err := chooseDecoding(cmd, &table, name, folderColumns)
			if err != nil {
				return err
			}
			inputs, err := storage.List(args)
			if err != nil {
				return err
			}
			for _, input := range inputs {
				if err := fileconv.CheckFolders(conversion, input); err != nil {
					return usageError{err}
				}
			}
			if from != nil {
				warnOfPartitionFolders(cmd.ErrOrStderr(), inputs, conversion.HasColumn, "--folder-column")
			}
			return convertFiles(cmd, conversion, inputs, output)
		},
	}
	table.register(cmd)
	pipelineFlag(cmd, &name, "pipeline", "p", "use this `pipeline` of the config in place of a table")
	exclude(cmd, "table", "pipeline")
	folderColumnFlag(cmd, &folderColumns, &table)
	outputFlag(cmd, &output)
	return cmd
}

// chooseDecoding returns the table that is read, which is nil for a pipeline from
// JSON, and what becomes of its rows.
func chooseDecoding(cmd *cobra.Command, table *tableFlags, pipelineName string, folderColumns []string) (*table.Table, *pipeline.Conversion, error) {
	if pipelineName == "" {
		from, err := table.compile(cmd)
		if err != nil {
			return nil, nil, err
		}
		conversion, err := pipeline.NewConversion(from, nil, expr.Options{FolderColumns: folderColumns})
		if err != nil {
			return nil, nil, usageError{err}
		}
		return from, conversion, nil
	}
	cfg, err := table.load(cmd)
	if err != nil {
		return nil, nil, err
	}
	p, err := findPipeline(cfg, pipelineName)
	if err != nil {
		return nil, nil, usageError{err}
	}
	conversion, err := fileconv.WithFolderColumns(p.Conversion, folderColumns)
	if err != nil {
		return nil, nil, usageError{err}
	}
	for _, name := range folderColumns {
		if slices.Contains(conversion.LeftOut, name) {
			return nil, nil, usageError{fmt.Errorf("--folder-column: pipeline %s writes table %s, which has no column %q; for JSON rows that have it, use -t in place of -p", p.Name, p.ToTable, name)}
		}
	}
	return cfg.Table(p.FromTable), conversion.Beside(readersOf(cfg.Pipelines, p.From)), nil
}

func newEncodeCommand() *cobra.Command {
	var table tableFlags
	output, extraKeys := "", "refuse"
	cmd := &cobra.Command{
		Use:   "encode -c CONFIG [-t TABLE] [-o FILE] [FILE...]",
		Short: "Write JSON lines in a table's format",
		Long: `Encode reads JSON lines from files, folders, globs or stdin, compressed or not,
and writes them in a table's format.

A row that would not read back as itself is reported with its file, line, column
and reason, and the rest are still written. The exit status is then 1.`,
		Example: `  streamserde encode -c feeds.yaml -t users -o users.txt users.jsonl
  echo '{"id":"04","name":"zhaoliu"}' | streamserde encode -c feeds.yaml -t users`,
		ValidArgsFunction: anyFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			to, err := table.compile(cmd)
			if err != nil {
				return err
			}
			conversion, err := pipeline.NewConversion(nil, to, expr.Options{IgnoreExtraKeys: extraKeys == "ignore"})
			if err != nil {
				return usageError{fmt.Errorf("table %s cannot be written: %w", to.Definition().Name, err)}
			}
			inputs, err := storage.List(args)
			if err != nil {
				return err
			}
			return convertFiles(cmd, conversion, inputs, output)
		},
	}
	table.register(cmd)
	outputFlag(cmd, &output)
	choiceFlag(cmd, &extraKeys, "extra-keys", "the `action` for a row with a key that is no column", "refuse", "ignore")
	return cmd
}
