package retry

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestPolicy(t *testing.T) {
	for name, test := range map[string]struct {
		failures           int // with io.EOF, which is retried
		then, want         error
		attempts, warnings int
	}{
		"at once":       {0, nil, nil, 1, 0},
		"after a while": {40, nil, nil, 41, 2},
		"a final error": {2, io.ErrClosedPipe, io.ErrClosedPipe, 3, 1},
		"out of time":   {1000, nil, io.EOF, 71, 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 70500*time.Millisecond)
			defer cancel()
			var attempts, warnings int
			policy := Policy{If: func(err error) bool { return errors.Is(err, io.EOF) }, Backoff: time.Second, Warn: func(error) { warnings++ }}
			err := policy.Do(ctx, func() error {
				if attempts++; attempts <= test.failures {
					return io.EOF
				}
				return test.then
			})
			if !errors.Is(err, test.want) || attempts != test.attempts || warnings != test.warnings {
				t.Errorf("%s: %v after %d attempts and %d warnings; want %+v", name, err, attempts, warnings, test)
			}
		})
	}
}
