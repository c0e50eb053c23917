// Package calls is how every adapter calls AWS: with deadlines, short backoff, and batches within limits.
package calls

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"golang.org/x/sync/errgroup"

	"sluice/shared/port"
)

const (
	// AttemptTimeout ends one request, so that a dead connection costs a retry and not the invocation.
	AttemptTimeout = 5 * time.Second
	// MaxAttempts is how often the SDK sends one request.
	MaxAttempts = 4
	// MaxStalls is how many rounds in a row may achieve nothing before Persist gives up: two to four seconds.
	MaxStalls = 10
	// Parallel bounds the requests of one port call. Lambda allows 1,024 open files.
	Parallel = 64

	firstPause = 10 * time.Millisecond
	longPause  = time.Second
)

// Tuned pins the retryer and the timeouts. The SDK's own retryer waits a second after a throttle,
// and its shared retry quota would let one tenant's failures take retries from the others.
func Tuned(cfg aws.Config) aws.Config {
	cfg.RetryMaxAttempts = 0 // any other value overrides the retryer's
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = MaxAttempts
			o.RateLimiter = ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return pause(attempt + 1), nil
			})
		})
	}
	if cfg.HTTPClient == nil {
		cfg.HTTPClient = awshttp.NewBuildableClient()
	}
	if client, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		cfg.HTTPClient = client.WithTimeout(AttemptTimeout).WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConnsPerHost = Parallel
		})
	}
	return cfg
}

// Jitter returns between half of d and all of it, so that rivals do not try again together.
func Jitter(d time.Duration) time.Duration {
	return d/2 + rand.N(d/2+1) //nolint:gosec // spreads load; guards nothing
}

func pause(round int) time.Duration { return Jitter(min(firstPause<<min(round, 16), longPause)) }

// Persist repeats a call that can leave work undone. Try returns how much is left, and with it the reason;
// with nothing left, its error is final. Persist gives up when MaxStalls rounds in a row leave as much as before.
func Persist(ctx context.Context, try func() (left int, err error)) error {
	before, stalls := 0, 0
	for round := 0; ; round++ {
		left, err := try()
		if left == 0 {
			return err
		}
		if stalls++; left < before {
			stalls = 0
		}
		if stalls == MaxStalls {
			return err
		}
		before = left
		if err := (port.SystemClock{}).Sleep(ctx, pause(round)); err != nil {
			return err
		}
	}
}

// Each runs do for every job, Parallel at a time, and returns the first error once all have ended.
func Each[T any](jobs []T, do func(T) error) error {
	if len(jobs) == 1 {
		return do(jobs[0])
	}
	var group errgroup.Group
	group.SetLimit(Parallel)
	for _, job := range jobs {
		group.Go(func() error { return do(job) })
	}
	return group.Wait()
}

// Batches cuts entries, in order, into the fewest runs within both limits.
func Batches[T any](entries []T, maxCount, maxBytes int, size func(T) int) [][]T {
	var batches [][]T
	for len(entries) > 0 {
		n, bytes := 1, size(entries[0])
		for ; n < min(maxCount, len(entries)); n++ {
			if bytes += size(entries[n]); bytes > maxBytes {
				break
			}
		}
		batches, entries = append(batches, entries[:n:n]), entries[n:]
	}
	return batches
}
