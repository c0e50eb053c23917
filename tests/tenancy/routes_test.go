package tenancy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/audit"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

var keyless = regexp.MustCompile(`^GET /healthz$|^GET /openapi\.json$|^GET /console|^POST /callbacks/`)

// unaudited is reads, a transfer, which has its timeline, and a dry run, which stores nothing.
var unaudited = regexp.MustCompile(`^GET |^POST /v1/transfers(/dry-run)?$`)

// policy says who may call what, apart from the code that enforces it. The first match counts, and a route
// that matches none fails the test.
var policy = []struct{ routes, roles string }{
	{`\w+ /v1/(operator|quarantine)(/.*)?`, "operator"},
	{`POST /v1/tenant/(suspend|drain|resume|remove)`, "operator"},
	{`GET /v1/(me|status|statistics|holds)|POST /v1/me/rotate`, "read payments review admin operator"},
	{`\w+ /v1/(keys|audit|secrets|controls|exceptions|queues)(/.*)?|POST /v1/tenant/rotate_data_key`, "admin operator"},
	{`POST /v1/transfers/{id}/(replay|resolve|return)`, "admin operator"},
	{`GET /v1/sanctions_lists`, "review admin operator"},
	{`GET /v1/reviews|\w+ /v1/transfers/{id}/review|POST /v1/screenings`, "review"},
	{`\w+ /v1/webhook_(endpoints|deliveries)(/.*)?|POST /v1/events/{id}/redeliver`, "admin"},
	{`(POST|PATCH) /v1/accounts(/.*)?`, "admin"},
	{`POST /v1/(transfers|batches|uploads)`, "payments"},
	{`POST /v1/transfers/dry-run`, "payments review"},
	{`POST /v1/(transfers|batches)/{id}/cancel`, "payments admin"},
	{`GET /v1/(accounts|transfers|batches|events|amounts)(/.*)?|POST /v1/reconciliations`, "read payments review admin"},
}

func allowedRoles(route string) []string {
	for _, rule := range policy {
		if regexp.MustCompile("^(" + rule.routes + ")$").MatchString(route) {
			return slices.Sorted(strings.FieldsSeq(rule.roles))
		}
	}
	return nil
}

type schema struct {
	Ref        string `json:"$ref"`
	Type       any
	Format     string
	Enum       []any
	Required   []string
	Properties map[string]*schema
	Items      *schema
}

type operation struct {
	method, path string
	ID           string   `json:"operationId"`
	Roles        []string `json:"x-roles"`
	Parameters   []struct {
		Name, In string
		Required bool
		Schema   *schema
	}
	RequestBody struct {
		Content map[string]struct{ Schema *schema }
	}
}

type document struct {
	Paths      map[string]map[string]*operation
	Components struct{ Schemas map[string]*schema }
}

// sample is the least that a schema accepts, so that a call gets past validation to its handler.
func (d *document) sample(s *schema) any {
	switch kind := fmt.Sprint(s.Type); {
	case s.Ref != "":
		return d.sample(d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")])
	case len(s.Enum) > 0:
		return s.Enum[0]
	case s.Format == "date":
		return "2027-01-01"
	case strings.Contains(kind, "string"):
		return "EUR"
	case strings.Contains(kind, "array"):
		return []any{d.sample(s.Items)}
	case strings.Contains(kind, "boolean"):
		return true
	case strings.Contains(kind, "object"):
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = d.sample(s.Properties[name])
		}
		return object
	}
	return 1
}

// call makes a well-formed request about the thing with an id, and returns the answer.
func (d *document) call(s *e2e.Session, op *operation, id string) (status int, text string) {
	s.Helper()
	request := apiclient.Request{Method: op.method, Path: op.path + "?", IdempotencyKey: e2e.Unique("key")}
	for _, p := range op.Parameters {
		switch {
		case p.Name == "step":
			request.Path = strings.Replace(request.Path, "{step}", "gateway", 1)
		case p.In == "path":
			request.Path = strings.Replace(request.Path, "{"+p.Name+"}", id, 1)
		case p.In == "query" && p.Required:
			request.Path += fmt.Sprint(p.Name, "=", d.sample(p.Schema), "&")
		}
	}
	if content, ok := op.RequestBody.Content["application/json"]; ok {
		request.Body = d.sample(content.Schema)
	} else if len(op.RequestBody.Content) > 0 {
		request.Body = strings.NewReader("a file")
	}
	var body bytes.Buffer
	reply, err := s.Do(s.Context(), request, &body)
	if problem, ok := errors.AsType[*apiclient.Problem](err); ok {
		return problem.Status, problem.Error()
	}
	s.Must(err)
	return reply.Status, body.String()
}

// belongings gives a tenant one of everything that a path can name, by the collection that it is in.
func belongings(s *e2e.Session) map[string]string {
	account := s.Account(1000)
	owned := map[string]string{
		"accounts":  account,
		"transfers": s.Ends(e2e.Request(account, 100, e2e.Listed()), saga.InReview, saga.CodeSanctions).ID,
		"keys":      get[api.Me](s, "/v1/me").KeyID,
		"events":    get[struct{ Data []struct{ ID string } }](s, "/v1/events").Data[0].ID,
		"batches":   sendFile(s, account, "Example Bicycles GmbH,DE89370400440532013000,1.00,EUR,invoice"),
		"secrets":   "victims-secret",

		"webhook_endpoints": s.Hook(account, func([]e2e.Received) int { return http.StatusOK }).ID,
	}
	putSecret(s, owned["secrets"], "a value")
	return owned
}

func sendFile(s *e2e.Session, account, row string) string {
	s.Helper()
	return post[struct{ ID string }](s, "/v1/batches?account="+account, strings.NewReader("payee_name,iban,amount,currency,reference\n"+row+"\n")).ID
}

func putSecret(s *e2e.Session, name, value string) {
	s.Helper()
	_, err := s.Do(s.Context(), apiclient.Request{Method: http.MethodPut, Path: "/v1/secrets/" + name, Body: map[string]string{"value": value}}, nil)
	s.Must(err)
}

func TestEveryRouteIsGuardedAndAudited(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t, sandbox("victim"), sandbox("other"), sandbox("spare")))
	victim, other := server.Session(t, "victim"), server.Session(t, "other")
	doc := get[document](other.WithKey(""), "/openapi.json")
	owned, untouched := belongings(victim), len(list[api.AuditEntry](victim, "/v1/audit"))

	callers := map[string]*e2e.Session{"operator": operatorOf(other, "spare")}
	for _, role := range access.TenantRoles {
		callers[string(role)] = mint(operatorOf(other, "other"), string(role), role)
	}
	revoked := mint(operatorOf(other, "other"), "leaver", access.TenantRoles...)
	post[api.IssuedKey](other, "/v1/keys/"+get[api.Me](revoked, "/v1/me").KeyID+"/revoke", nil)
	strangers := map[string]*e2e.Session{"no key": other.WithKey(""), "a revoked key": revoked, "a wrong secret": other.WithKey(other.Key + "a")}
	intruder, impostor := other.Person(1), other.Person(1)
	impostor.Tenant = "victim" // which only an operator's key may choose

	var privileged []string
	for _, path := range slices.Sorted(maps.Keys(doc.Paths)) {
		for method, op := range doc.Paths[path] {
			op.method, op.path = strings.ToUpper(method), path
			route := op.method + " " + path
			if keyless.MatchString(route) {
				continue
			}
			allowed := allowedRoles(route)
			if documented := slices.Sorted(slices.Values(op.Roles)); allowed == nil || !slices.Equal(allowed, documented) {
				t.Errorf("%s is documented for %v, and this test's policy says %v", route, documented, allowed)
			}
			for name, s := range strangers {
				if status, text := doc.call(s, op, "unknown"); status != http.StatusUnauthorized {
					t.Errorf("%s with %s: %d %s", route, name, status, text)
				}
			}
			for role, s := range callers {
				status, text := doc.call(s, op, "unknown")
				if forbidden := status == http.StatusForbidden; forbidden == slices.Contains(allowed, role) || status == http.StatusUnauthorized || status >= 500 {
					t.Errorf("%s as %s: %d %s", route, role, status, text)
				}
			}
			if status, text := doc.call(impostor, op, "unknown"); status != http.StatusForbidden {
				t.Errorf("%s with another tenant's name: %d %s", route, status, text)
			}
			if !slices.Equal(allowed, []string{"operator"}) {
				doc.intrude(intruder, victim, op, owned)
			}
			if !unaudited.MatchString(route) {
				privileged = append(privileged, op.ID)
			}
		}
	}

	if now := len(list[api.AuditEntry](victim, "/v1/audit")); now != untouched {
		t.Errorf("the victim's trail grew from %d entries to %d", untouched, now)
	}
	trails := slices.Concat(list[api.AuditEntry](other, "/v1/audit"),
		list[api.AuditEntry](callers["operator"], "/v1/audit"), list[api.AuditEntry](callers["operator"], "/v1/operator/audit"))
	for _, id := range privileged {
		if !slices.ContainsFunc(trails, func(e api.AuditEntry) bool { return e.Action == id && e.Outcome != audit.Begun && e.Begun > 0 }) {
			t.Errorf("%s left no act in any trail", id)
		}
	}
	if len(privileged) < 30 {
		t.Errorf("only %d privileged routes were found", len(privileged))
	}
}

// intrude calls a route with another tenant's key, naming what belongs to the victim.
func (d *document) intrude(intruder, victim *e2e.Session, op *operation, owned map[string]string) {
	intruder.Helper()
	collection := strings.Split(op.path, "/")[2]
	id := owned[collection]
	status, text := d.call(intruder, op, id)
	// A step's name is no tenant's, and PUT makes the caller's own thing of that name.
	if named := strings.Contains(strings.ReplaceAll(op.path, "{step}", ""), "{"); !named {
		for _, id := range owned {
			if strings.Contains(text, id) && collection != "audit" { // its trail holds what the intruder typed
				intruder.Errorf("%s %s shows another tenant's %s", op.method, op.path, id)
			}
		}
	} else if id == "" {
		intruder.Errorf("add one of %s to belongings", collection)
	} else if op.method == http.MethodPut {
		d.call(intruder, &operation{method: http.MethodDelete, path: op.path, Parameters: op.Parameters}, id)
	} else if status != http.StatusNotFound {
		intruder.Errorf("%s %s on another tenant's %s: %d %s", op.method, op.path, id, status, text)
	} else if op.method == http.MethodGet {
		if status, text := d.call(victim, op, id); status != http.StatusOK {
			victim.Errorf("%s %s on its own %s: %d %s", op.method, op.path, id, status, text)
		}
	}
}
