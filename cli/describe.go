package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/ddl"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/serde"
)

func newDescribeCommand() *cobra.Command {
	var flags tableFlags
	cmd := &cobra.Command{
		Use:   "describe -c CONFIG [-t TABLE]",
		Short: "Show how a table is read and written",
		Long: `Describe shows a table as Hive's DESCRIBE FORMATTED would: its columns, SerDe,
input and output formats and separators, with the defaults filled in. It adds
the steps of reading and of writing, and where they depart from Hive.

With no -t it shows every table of the config.`,
		Example: `  streamserde describe -c configs/shipments.hql
  streamserde describe -c configs/pipes.yaml -t users_rewrite --mode hive
  streamserde describe --preset nginx`,
		Args: flags.config.noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := flags.load(cmd)
			if err != nil {
				return err
			}
			tables := cfg.Tables
			if flags.name != "" {
				found, err := findTable(cfg, flags.name)
				if err != nil {
					return err
				}
				tables = []*table.Table{found}
			}
			var pages []string
			for _, table := range tables {
				var page strings.Builder
				describeTable(&page, table, cfg.Declared[table])
				pages = append(pages, page.String())
			}
			_, err = io.WriteString(cmd.OutOrStdout(), strings.Join(pages, "\n"))
			return err
		},
	}
	flags.register(cmd)
	return cmd
}

// describeTable prints a table's page. Declared is nil for one with no DDL.
func describeTable(w *strings.Builder, table *table.Table, declared *ddl.Table) {
	def, description := table.Definition(), table.Describe()
	mode := "strict"
	if def.Mode == serde.Hive {
		mode = "hive"
	}
	show.Printf(w, "Table %s, in %s mode", def.Name, mode)
	if declared != nil && declared.Comment != "" {
		fmt.Fprintln(w, show.Line(declared.Comment))
	}
	printSection(w, "Columns", columnRows(def.Columns))
	printSection(w, "Partition columns (in no record and no row)", columnRows(def.PartitionedBy))
	printSection(w, "Storage", storageRows(def, table.Format(), declared))

	var settings [][]string
	for _, detail := range description.Details {
		settings = append(settings, []string{detail.Name, detail.Value})
	}
	printSection(w, "Settings", settings)
	writing := strings.Join(description.Write, " -> ")
	if description.Unwritable != nil {
		writing = "not possible: " + strings.ReplaceAll(description.Unwritable.Error(), "\n", "; ")
	}
	printSection(w, "Steps", [][]string{{"read", strings.Join(description.Read, " -> ")}, {"write", writing}})
	printSection(w, "Departures from Hive", bulleted(description.Departures))
}

func columnRows(columns []serde.Field) (rows [][]string) {
	for _, column := range columns {
		rows = append(rows, []string{column.Name, column.Type.String(), column.Comment})
	}
	return rows
}

func storageRows(def table.Definition, format *serde.Format, declared *ddl.Table) [][]string {
	serdeName := format.Name
	if def.SerDe != format.Name {
		serdeName += " (" + def.SerDe + ")"
	}
	framing, framed := serde.LookupFraming(def.Framing)
	var input, output, storedAs, location string
	switch {
	case declared != nil:
		input, output, storedAs, location = declared.InputFormat.Value, declared.OutputFormat.Value, declared.StoredAs, declared.Location
		if named, _ := serde.Lookup(declared.SerDe.Value); named != format {
			serdeName += ", in place of " + declared.SerDe.Value
		}
		if _, known := serde.LookupFraming(input); !known && format.Text {
			input += " (replaced by the steps below)"
		}
	case framed && !slices.Contains(framing.Classes, ddl.TextInputFormat):
		input = def.Framing
	case format.Text:
		input, output = ddl.TextInputFormat, ddl.TextOutputFormat
	}
	rows := [][]string{
		{"SerDe", serdeName}, {"Stored as", storedAs}, {"Input format", input}, {"Output format", output},
		{"Framing", cmp.Or(def.Framing, "message")}, {"Location", location},
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}

func bulleted(items []string) (rows [][]string) {
	for _, item := range items {
		rows = append(rows, []string{"- " + item})
	}
	return rows
}

// printSection prints rows in aligned columns under a title, or nothing if there are none.
func printSection(w *strings.Builder, title string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, "\t", show.Line(cell))
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder cannot fail
	fmt.Fprintf(w, "\n%s\n", title)
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}
