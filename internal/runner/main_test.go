package runner

import (
	"context"
	"log"
	"log/slog"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	_ "github.com/streamserde/streamserde/serde/json"
	_ "github.com/streamserde/streamserde/serde/lazysimple"
)

func TestMain(m *testing.M) {
	kafkatest.RunManyAtOnce()
	testscript.Main(m, map[string]func(){"run-to-end": runToEnd})
}

// runToEnd is a program that runs a config, for a test that limits or kills a whole process.
func runToEnd() {
	cfg, err := config.Load(os.Args[1])
	if err == nil {
		err = New(cfg, "test", true, slog.Default()).Run(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}
