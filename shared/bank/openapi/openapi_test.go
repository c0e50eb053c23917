package openapi

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/bank/conformance"
	"sluice/shared/bank/reference"
	"sluice/shared/outbound"
	"sluice/tenants"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the published document")

func TestThePublishedDocumentIsCurrent(t *testing.T) {
	const path = "../../../docs/bank-openapi.yaml"
	want, err := Document().YAML()
	if err == nil && *rewrite {
		err = os.WriteFile(path, want, 0o600)
	}
	if got, readErr := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Error("run go generate ./shared/bank/openapi", err, readErr)
	}
}

// Every operation must be called, and every request and reply must be as described.
func TestSluiceAndTheReferenceBankKeepToTheDocument(t *testing.T) {
	document, bank, mux := Document(), reference.New(reference.Options{Opening: 100}), http.NewServeMux()
	valid := func(what string, described content, contentType string, body []byte) {
		var value any = string(body)
		if described[contentType] == nil || contentType == "application/json" && json.Unmarshal(body, &value) != nil {
			t.Errorf("%s is %s: %s", what, contentType, body)
			return
		}
		var result huma.ValidateResult
		described[contentType].Schema.PrecomputeMessages()
		huma.Validate(document.Components.Schemas, described[contentType].Schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result)
		if len(result.Errors) > 0 {
			t.Errorf("%s: %v", what, result.Errors)
		}
	}
	var mu sync.Mutex
	uncalled := map[string]bool{}
	for path, item := range document.Paths {
		op := item.Post
		if op == nil {
			op = item.Get
		}
		uncalled[op.OperationID] = true
		mux.HandleFunc(op.Method+" "+path, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			delete(uncalled, op.OperationID)
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if op.RequestBody != nil {
				valid(op.OperationID+"'s request", op.RequestBody.Content, r.Header.Get("Content-Type"), body)
			}
			reply := httptest.NewRecorder()
			bank.ServeHTTP(reply, r)
			if described := op.Responses[strconv.Itoa(reply.Code)]; described == nil {
				t.Errorf("%s answered %d", op.OperationID, reply.Code)
			} else if described.Content != nil {
				valid(op.OperationID+"'s reply", described.Content, reply.Header().Get("Content-Type"), reply.Body.Bytes())
			}
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w)
		})
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	for protocol, path := range map[string]string{"json": reference.GatewayPath, "iso20022": reference.ISOPath} {
		settings, err := tenants.Parse("bank.yaml", fmt.Appendf(nil, `{id: bank, mode: sandbox, gateway: {url: "%[1]s%s", protocol: %s},
			ledger: {url: "%[1]s/ledger"}, checks: {fraud: {url: "%[1]s/checks/fraud"}}}`, server.URL, path, protocol))
		if err != nil {
			t.Fatal(err)
		}
		conformance.Require(t, conformance.Run(t.Context(), settings, outbound.Environment{}, conformance.Sample("acc-1", "EUR")))
	}
	if len(uncalled) > 0 {
		t.Error("never called:", uncalled)
	}
}
