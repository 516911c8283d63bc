package docs

import (
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamserde/streamserde/cli"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

// TestMain puts streamserde on the PATH, with no build.
func TestMain(m *testing.M) {
	kafkatest.RunManyAtOnce()
	testscript.Main(m, map[string]func(){"streamserde": cli.Main})
}

func streamserde(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "streamserde", args...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	kafkatest.Must(t, err)
	return string(out)
}
