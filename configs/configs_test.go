package configs_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamserde/streamserde/cli"
	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"streamserde": cli.Main})
}

// TestOnABroker runs testdata/*.txtar, each in a copy of this folder and on a broker of its own.
func TestOnABroker(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("KAFKA_BROKERS", kafkatest.Start(env.T().(testing.TB)).ListenAddrs()[0])
			if err := os.CopyFS(env.WorkDir, os.DirFS(".")); err != nil {
				return err
			}
			return os.RemoveAll(env.WorkDir + "/archive/lake") // of someone who has tried the example
		},
	})
}
