package kafka

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamserde/streamserde/internal/support/retry"
)

// IsTransient reports whether err is a failure that a retry can get past, such as a broker's restart causes.
func IsTransient(err error) bool {
	if errors.Is(err, kerr.TransactionalIDAuthorizationFailed) { // the client would ask for its coordinator for ever
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err)
}

// Retry repeats a request after each transient failure, until the timeout. It returns the last error.
func Retry(ctx context.Context, timeout time.Duration, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return retry.Policy{If: IsTransient, Backoff: 100 * time.Millisecond}.Do(ctx, func() error { return attempt(ctx) })
}
