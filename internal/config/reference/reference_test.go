package reference_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/streamserde/streamserde/cli" // registers the formats
	"github.com/streamserde/streamserde/internal/config/reference"
)

const repository = "../../.."

func TestGeneratedFilesAreFresh(t *testing.T) {
	for path, want := range reference.Files() {
		if got, err := os.ReadFile(filepath.Join(repository, path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale or missing; run %s", path, reference.Command)
		}
	}
}
