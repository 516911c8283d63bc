package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/fileconv"
	"github.com/streamserde/streamserde/internal/support/show"
)

// folderColumnFlag adds --folder-column.
func folderColumnFlag(cmd *cobra.Command, into *[]string, table *tableFlags) {
	cmd.Flags().StringArrayVar(into, "folder-column", nil, "add a column of this `name`, with the value of each file's name=value folder; may be repeated")
	completeFromConfig(cmd, "folder-column", func(cfg *config.Config) (names []string) {
		if table, err := findTable(cfg, table.name); err == nil {
			for _, column := range table.Definition().PartitionedBy {
				names = append(names, column.Name)
			}
		}
		return names
	})
}

// warnOfPartitionFolders says, once for each name, that a col=value folder above
// one of the files holds a value that Hive would add to the rows. The remedy is the
// flags that would keep it, up to the column's name.
func warnOfPartitionFolders(stderr io.Writer, files []string, inRows func(column string) bool, remedy string) {
	warned := map[string]bool{}
	for _, file := range files {
		folders, _ := fileconv.PartitionFolders(file) // a path that leads nowhere fails when it is read
		for _, folder := range folders {
			name := strings.ToLower(folder.Column)
			if warned[name] || inRows(folder.Column) {
				continue
			}
			warned[name] = true
			show.Printf(stderr, "%s: warning: the folder %s holds a partition's value, which is in no record; the rows will lack %s, unless you use %s %s",
				file, folder.Name, folder.Column, remedy, folder.Column)
		}
	}
}
