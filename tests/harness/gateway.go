package harness

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"sluice/shared/payment"
)

// Gateway is a gateway that drops no repeats, so that a payment sent twice shows as paid twice.
type Gateway struct {
	URL string

	mu    sync.Mutex
	calls map[string]int
	paid  map[string]int64
}

// NewGateway serves until the test ends. If intercept is set, it sees each request first and may pass it on.
func NewGateway(t testing.TB, intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)) *Gateway {
	g := &Gateway{calls: map[string]int{}, paid: map[string]int64{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /payments", func(w http.ResponseWriter, r *http.Request) {
		var order payment.Order
		if json.NewDecoder(r.Body).Decode(&order) != nil || order.ID != r.Header.Get("Idempotency-Key") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		g.mu.Lock()
		g.calls[order.ID]++
		g.paid[order.ID] += order.Amount
		g.mu.Unlock()
		g.status(w, order.ID)
	})
	mux.HandleFunc("GET /payments/{id}", func(w http.ResponseWriter, r *http.Request) { g.status(w, r.PathValue("id")) })
	var handler http.Handler = mux
	if intercept != nil {
		handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, mux) })
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

func (g *Gateway) status(w http.ResponseWriter, id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calls[id] == 0 {
		w.WriteHeader(http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"status": "settled", "reference": "gw-" + id}) // the caller may have died
}

// Paid is the amount paid under each id. It fails the test if any was paid twice.
func (g *Gateway) Paid(t testing.TB) map[string]int64 {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, calls := range g.calls {
		if calls > 1 {
			t.Errorf("%s was paid %d times", id, calls)
		}
	}
	return maps.Clone(g.paid)
}
