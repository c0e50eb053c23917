package e2e

import (
	"errors"
	"net/http"
	"time"

	"sluice/shared/port"
)

// patient sends a request again after a 429, as a client should. On a slow platform, cases that run side by side
// open accounts and make deposits faster than their tenant's audit trail takes them.
type patient struct{}

func (patient) RoundTrip(r *http.Request) (*http.Response, error) {
	const tries = 10
	for try := 1; ; try++ {
		reply, err := http.DefaultTransport.RoundTrip(r)
		if err != nil || reply.StatusCode != http.StatusTooManyRequests || r.GetBody == nil || try == tries {
			return reply, err
		}
		r = r.Clone(r.Context())
		r.Body, err = r.GetBody()
		if err := errors.Join(err, reply.Body.Close(), port.SystemClock{}.Sleep(r.Context(), time.Second)); err != nil {
			return nil, err
		}
	}
}
