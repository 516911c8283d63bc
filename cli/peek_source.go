package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/peek"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
)

// A topicUse is what one pipeline says that a topic holds.
type topicUse struct {
	table  string                 // empty for JSON rows
	reader *pipeline.Conversion   // set if the messages are that pipeline's input
	beside []*pipeline.Conversion // all that read that input
}

func usesOf(cfg *config.Config, topic string) (uses []topicUse) {
	pipelines, _, _ := cfg.Resolve([]string{topic}) // a bad name for an output is no concern here
	for _, p := range pipelines {
		switch topic {
		case p.From, p.DeadLetter:
			uses = append(uses, topicUse{p.FromTable, p.Conversion, readersOf(pipelines, p.From)})
		case p.To:
			uses = append(uses, topicUse{table: p.ToTable})
		}
	}
	return uses
}

// source decides what the topic holds: by the flags, or else by the config's
// pipelines, or else by leaving it to the first message.
func (f *peekFlags) source(cmd *cobra.Command, cfg *config.Config, scope *table.Scope) (source peek.Source, err error) {
	uses, told := usesOf(cfg, f.topic), cmd.Flags().Changed("json")
	agreed := len(uses) > 0 && !slices.ContainsFunc(uses, func(u topicUse) bool { return u.table != uses[0].table })
	if f.json || !told && agreed && uses[0].table == "" {
		if f.table.name != "" {
			_, err = findTable(cfg, f.table.name) // it is not needed, but a misspelt name is still a mistake
		}
		return source, err
	}
	name := f.table.name
	if name == "" && agreed {
		name = uses[0].table
	}
	table, err := findTable(cfg, name)
	if err != nil && name == "" {
		return source, errors.Join(err, errors.New("if the topic holds JSON rows, --json needs no table"))
	} else if err != nil {
		return source, err
	}

	def := table.Definition()
	uses = slices.DeleteFunc(uses, func(u topicUse) bool { return u.table != def.Name })
	// A JSON table's own records look like its rows, and are to be read through it.
	if !told && len(uses) == 0 && !table.NamesFields() {
		for _, column := range def.Columns {
			source.Keys = append(source.Keys, column.Name)
		}
	}
	var like topicUse
	if uses = slices.DeleteFunc(uses, func(u topicUse) bool { return u.reader == nil }); len(uses) == 1 {
		like = uses[0]
	}
	source.Viewer, err = peek.NewViewer(table.In(scope), like.reader, like.beside...)
	return source, err
}
