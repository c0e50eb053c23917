package calls_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"reflect"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/internal/fake"
)

func TestASilentServerCostsBoundedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials atomic.Int32
		silent := awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
			transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
				dials.Add(1)
				client, server := net.Pipe()
				go func() { _, _ = io.Copy(io.Discard, server) }()
				return client, nil
			}
		})
		start := time.Now()
		_, err := kms.NewFromConfig(calls.Tuned(fake.Deployment(silent).Config)).ListKeys(t.Context(), nil)
		if took := time.Since(start); err == nil || dials.Load() != calls.MaxAttempts || took > calls.MaxAttempts*calls.AttemptTimeout+time.Second {
			t.Errorf("got %v after %d attempts and %v", err, dials.Load(), took)
		}
	})
}

func TestThrottlesAreRetriedPromptlyAndNeverRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		client := kms.NewFromConfig(calls.Tuned(fake.Deployment(fake.Service[struct{}](func(string, struct{}) any {
			if requests++; requests%calls.MaxAttempts != 0 {
				return fake.Fault{Code: "ThrottlingException"}
			}
			return fake.Object{}
		})).Config))
		for range 100 { // the SDK's default quota would run out
			start := time.Now()
			if _, err := client.ListKeys(t.Context(), nil); err != nil || time.Since(start) > 500*time.Millisecond {
				t.Fatalf("got %v after %v", err, time.Since(start))
			}
		}
	})
}

func TestPersistGoesOnOnlyWhileItGetsSomewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left := 5 * calls.MaxStalls
		if err := calls.Persist(t.Context(), func() (int, error) { left--; return left, nil }); err != nil || left != 0 {
			t.Errorf("stopped with %d left and %v", left, err)
		}
		stuck, tries := errors.New("stuck"), 0
		if err := calls.Persist(t.Context(), func() (int, error) { tries++; return 1, stuck }); !errors.Is(err, stuck) || tries != calls.MaxStalls {
			t.Errorf("got %v after %d tries", err, tries)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if err := calls.Persist(ctx, func() (int, error) { cancel(); return 1, stuck }); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled call gave %v", err)
		}
	})
}

func TestBatchesKeepOrderWithinBothLimits(t *testing.T) {
	got := calls.Batches([]int{1, 1, 1, 1, 9, 2, 8, 12, 1}, 3, 10, func(n int) int { return n })
	if want := [][]int{{1, 1, 1}, {1, 9}, {2, 8}, {12}, {1}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
