// Package api is the HTTP API. Its OpenAPI document is generated from the routes.
package api

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"

	"sluice/functions/api/console"
	"sluice/shared/store"
)

// MaxBodyBytes bounds a JSON request. The largest valid transfer is about a quarter of it.
const MaxBodyBytes = 64 << 10

type server struct {
	*store.Store
	api   huma.API
	mux   *http.ServeMux
	turns turns
	gates sync.Map // tenant to *gate
}

// "Amount" is an unknown field, and not another way to write "amount".
func init() { huma.ValidateStrictCasing = true }

// New makes the handler.
func New(s *store.Store) http.Handler {
	config := huma.DefaultConfig("Sluice", "1")
	config.Info.Description = "Funds transfers that are never lost and never paid twice. Amounts are integers in minor units."
	config.CreateHooks = nil // no $schema field in replies
	// encoding/json would take the last of two amounts, and turn bad UTF-8 into another name.
	strict := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(data []byte, v any) error { return json.Unmarshal(data, v) }}
	config.Formats = map[string]huma.Format{"application/json": strict, "json": strict}
	config.DocsPath, config.SchemasPath = "", ""
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{keyScheme: {Type: "http", Scheme: "bearer"}}

	srv := &server{Store: s, mux: http.NewServeMux()}
	srv.api = humago.New(srv.mux, config)
	srv.healthRoutes()
	srv.accountRoutes()
	srv.movementRoutes()
	srv.transferRoutes()
	srv.reviewRoutes()
	srv.callbackRoutes()
	srv.secretRoutes()
	srv.dryRunRoutes()
	srv.screeningRoutes()
	srv.statisticsRoutes()
	srv.eventRoutes()
	srv.webhookRoutes()
	srv.keyRoutes()
	srv.auditRoutes()
	srv.tenantRoutes()
	srv.sealingRoutes()
	srv.exceptionRoutes()
	srv.batchRoutes()
	srv.reconciliationRoutes()
	srv.holdRoutes()
	srv.amountRoutes()
	console.Register(srv.mux)
	srv.mux.HandleFunc("/", srv.noRoute)
	return srv.mux
}

// Health is the reply of GET /healthz.
type Health struct {
	Status string `json:"status"`
}

func (s *server) healthRoutes() {
	op := huma.Operation{OperationID: "health", Method: http.MethodGet, Path: "/healthz", Summary: "Check that the service is ready"}
	huma.Register(s.api, op, func(context.Context, *struct{}) (*reply[Health], error) {
		return &reply[Health]{Health{"ok"}}, nil
	})
}

// noRoute gives the mux's own 404 and 405 the form of every other error.
func (s *server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	status, detail := http.StatusNotFound, "no such route: GET /openapi.json lists them"
	if len(allowed) > 0 {
		status, detail = http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, ", ")
		w.Header().Set("Allow", strings.Join(allowed, ", "))
	}
	_ = huma.WriteErr(s.api, humago.NewContext(&huma.Operation{}, r, w), status, detail) // the client has gone
}
