package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
)

// stopSignals returns the signals that ask for a clean stop.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // subscribing to it would undo nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// stopOnSignal returns a context that the first signal ends. The second ends the program.
func stopOnSignal(parent context.Context, log *slog.Logger) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, stopSignals()...)
	go func() {
		asked := false
		for received := range signals {
			// The same signal may have ended the reader of our log, as with tee, and
			// the next line must not end us before the commit.
			signal.Ignore(syscall.SIGPIPE)
			switch {
			case received == syscall.SIGHUP:
				// A closing terminal sends several, and systemd may send one beside
				// SIGTERM, so none counts towards the two.
				log.Warn("stopping, as SIGHUP does not reload the config", "signal", received.String())
			case asked:
				log.Error("ending at once; what was written since the last commit will be written again", "signal", received.String())
				os.Exit(exitFailure)
			default:
				asked = true
				log.Info("stopping; signal again to end at once", "signal", received.String())
			}
			cancel()
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}
