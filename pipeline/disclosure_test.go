package pipeline

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// What Go prints of a panic shows only in a process that dies of it.
func TestAPanicWhileWritingAFileNamesThePlaceAndNotTheValue(t *testing.T) {
	const variable, secret = "STREAMSERDE_TEST_PANIC", "4111x1111"
	if value := os.Getenv(variable); value != "" {
		_ = new(Pipeline).placePanic(Origin{Offset: 7}, func() error { panic(value) })
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	child.Env = append(os.Environ(), variable+"="+secret)
	out, err := child.CombinedOutput()
	if err == nil || !strings.Contains(string(out), "offset 7") || strings.Contains(string(out), secret) {
		t.Errorf("it ended with %v:\n%s", err, out)
	}
}
