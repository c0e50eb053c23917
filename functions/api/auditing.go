package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/audit"
)

func (s *server) auditRoutes() {
	route(s, spec{id: "list-audit", route: "GET /v1/audit", roles: keepers,
		summary: "Export the audit trail, oldest first"}, s.listAudit)
	route(s, spec{id: "list-platform-audit", route: "GET /v1/operator/audit", roles: operatorOnly, platform: true,
		summary: "Export the platform's own audit trail, oldest first"}, s.listAudit)
}

// privileged reports whether a route's calls go in the audit trail. A transfer has its timeline instead,
// and a dry run changes nothing.
func (r *spec) privileged() bool {
	return !r.reads() && r.route != "POST /v1/transfers" && r.route != dryRunRoute
}

// maxAuditedText bounds what one request adds to the trail.
const maxAuditedText = 256

func clipped(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxAuditedText)], "")
}

func (c *caller) act(r *spec) audit.Act {
	return audit.Act{Key: c.key.ID, Holder: c.key.Holder, Person: c.key.Person, Action: r.id, Target: clipped(c.path), GivesWay: r.routine}
}

// audited runs a privileged route's handler between its two entries. The handler's error must be a problem already.
func (s *server) audited(ctx context.Context, r *spec, c *caller, in any, handle func() (out any, err error)) error {
	act := c.act(r)
	act.Detail = auditedFields(in, plainFields...)
	return audit.Around(ctx, s.Store, c.owner(), act, func(act *audit.Act) error {
		out, err := handle()
		if problem, ok := errors.AsType[huma.StatusError](err); !ok {
			act.Status = cmp.Or(r.status, http.StatusOK)
			maps.Copy(act.Detail, auditedFields(out, "id"))
		} else if act.Status = problem.GetStatus(); act.Status < http.StatusInternalServerError {
			act.Outcome = audit.Refused
		}
		return err
	})
}

// recordForbidden notes a try at a privileged route by a key without the role.
func (s *server) recordForbidden(ctx context.Context, r *spec, c *caller) error {
	if !r.privileged() {
		return nil
	}
	act := c.act(r)
	act.Outcome, act.Status, act.GivesWay = audit.Refused, http.StatusForbidden, true
	_, err := audit.Record(ctx, s.Store, c.key.Tenant, act)
	return err
}

// plainFields are the fields of requests that can hold neither a customer's data nor a secret. The trail
// outlives erasure, so it takes no others.
var plainFields = []string{
	"id", "amount", "currency", "decision", "outcome", "reason", "holder", "roles", "overlap",
	"paused", "gateway_paused", "limits", "ids", "all", "step", "cause",
}

// auditedFields picks fields from the Body of an input or an output.
func auditedFields(holder any, names ...string) map[string]string {
	picked := map[string]string{}
	value := reflect.Indirect(reflect.ValueOf(holder))
	if value.Kind() != reflect.Struct || !value.FieldByName("Body").IsValid() {
		return picked
	}
	var fields map[string]json.RawMessage
	if text, err := json.Marshal(value.FieldByName("Body").Interface()); err != nil || json.Unmarshal(text, &fields) != nil {
		return picked // the body is not a JSON object
	}
	for name, raw := range fields {
		if text := string(raw); slices.Contains(names, name) {
			_ = json.Unmarshal(raw, &text) // anything but a string stays as its JSON
			picked[name] = clipped(text)
		}
	}
	return picked
}

// AuditEntry is an entry of the audit trail.
type AuditEntry audit.Entry

func (s *server) listAudit(ctx context.Context, c *caller, in *Onward) (*reply[List[AuditEntry]], error) {
	after, err := strconv.ParseUint(cmp.Or(in.Cursor, "0"), 10, 53)
	if err != nil {
		return nil, fieldProblem(http.StatusUnprocessableEntity, "query.cursor", "give the sequence number of the last entry that you have")
	}
	return onward(in.Limit, audit.Entries(ctx, s.Store, c.owner(), int64(after)), func(e *audit.Entry) (AuditEntry, string) {
		return AuditEntry(*e), fmt.Sprint(e.Sequence)
	})
}
