package server

import (
	"encoding/json"
	"net/http"

	"sluice/shared/access"
	"sluice/shared/port"
)

// monitored adds to the API what a monitor reads: the disk's health, and Prometheus metrics.
func (s *Server) monitored(routes http.Handler) http.Handler {
	metrics := s.metrics.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/healthz":
			if err := s.Engine.Health(); err != nil {
				refuse(w, http.StatusServiceUnavailable, err.Error())
				return
			}
		case "/metrics": // they name every tenant
			if key, _, err := access.Authenticate(r.Context(), s.Store, port.Cached, r.Header.Get("Authorization")); err != nil || !key.Has(access.Operator) {
				refuse(w, http.StatusUnauthorized, "metrics need the operator's key")
			} else {
				metrics.ServeHTTP(w, r)
			}
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"title": http.StatusText(status), "status": status, "detail": detail}) // the client has gone
}
