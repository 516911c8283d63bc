package cli

import (
	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config/reference"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the config's JSON Schema, for an editor",
		Long: `Schema prints a JSON Schema of the config, with the SerDes and framings of this
binary. With it an editor completes keys and properties, explains them, and marks
mistakes. Save it beside the config, and make this the config's first line:

  # yaml-language-server: $schema=streamserde.schema.json

The schema checks each key by itself; check finds the other mistakes.`,
		Example: "  streamserde schema > streamserde.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(reference.Schema())
			return err
		},
	}
}
