// Package porttest is the ports' contract: every platform passes these suites, so that a handler behaves
// the same on each. A suite names its own data at random, and so can share a resource with other tests.
package porttest

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"sluice/shared/port"
)

// patience bounds a wait for something that must happen. An emulator on a busy machine needs this much.
const patience = time.Minute

func unique() string { return strings.ToLower(rand.Text()[:12]) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

// eventually polls until the condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 200*time.Millisecond) {
		if (port.SystemClock{}).Sleep(ctx, pause) != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// everyByte is a value that no text encoding leaves alone.
func everyByte() []byte {
	value := make([]byte, 256)
	for i := range value {
		value[i] = byte(i)
	}
	return value
}

func randomBytes(n int) []byte {
	value := make([]byte, n)
	_, _ = rand.Read(value) // never fails
	return value
}
