package cli

import (
	"bytes"
	"os"
	"testing"

	"github.com/streamserde/streamserde/internal/config/reference"
)

func TestSchemaPrintsWhatTheExamplesReferTo(t *testing.T) {
	want, err := os.ReadFile("../configs/streamserde.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var stdout bytes.Buffer
	root := newRootCommand()
	root.SetArgs([]string{"schema"})
	root.SetOut(&stdout)
	if status := execute(root); status != exitSuccess || !bytes.Equal(stdout.Bytes(), want) {
		t.Errorf("status %d, and %d bytes for the file's %d; if the file is stale, run %s", status, stdout.Len(), len(want), reference.Command)
	}
}
