package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"sluice/shared/access"
	"sluice/shared/port"
	"sluice/shared/tenant"
)

const (
	keyScheme = "key"
	// TenantHeader names the tenant that an operator's key acts on.
	TenantHeader = "Sluice-Tenant"
)

// Who may call a route.
var (
	anyRole      = access.TenantRoles
	payers       = []access.Role{access.Payments}
	admins       = []access.Role{access.Admin}
	reviewers    = []access.Role{access.Review}
	keepers      = []access.Role{access.Admin, access.Operator}
	operatorOnly = []access.Role{access.Operator}
)

// caller is an authenticated request's key, and the tenant that it acts on.
type caller struct {
	key      *access.Key
	settings *tenant.Settings // nil only for the operator on a platform route
	path     string           // of a privileged request
}

func (c *caller) tenant() string { return c.settings.ID }

// owner is the tenant, or on a platform route the platform.
func (c *caller) owner() string { return access.OwnerOf(c.settings) }

type callerKey struct{}

// spec describes a route.
type spec struct {
	id, route, summary string // route is "METHOD /path"
	status             int    // on success; 200 if zero
	roles              []access.Role
	platform           bool // an operator's key need name no tenant
	intake             *intake
	adjust             func(*huma.Operation)
}

// reply is an output with only a body.
type reply[T any] struct{ Body T }

// route registers a handler behind authentication, the throttle, the role check and the audit trail.
// Every route but the health check goes through it.
func route[I, O any](s *server, r spec, handler func(context.Context, *caller, *I) (*O, error)) {
	method, path, _ := strings.Cut(r.route, " ")
	op := huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status,
		Tags:         []string{strings.Split(path, "/")[2]},
		Security:     []map[string][]string{{keyScheme: {}}},
		Extensions:   map[string]any{"x-roles": r.roles},
		MaxBodyBytes: MaxBodyBytes, RejectUnknownQueryParameters: true,
	}
	if slices.Contains(r.roles, access.Operator) && !r.platform {
		op.Description = "An operator's key names the tenant in the " + TenantHeader + " header."
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		c, err := s.admit(ctx, &r)
		if err != nil {
			s.refuse(ctx, err)
			return
		}
		// curl labels any body as a form unless told otherwise.
		if request, _ := humago.Unwrap(ctx); request.ContentLength != 0 && !strings.HasPrefix(ctx.Header("Content-Type"), "application/json") {
			request.Header.Set("Content-Type", "application/json")
		}
		next(huma.WithValue(ctx, callerKey{}, c))
	}}
	if r.adjust != nil {
		r.adjust(&op)
	}
	privileged := r.privileged()
	huma.Register(s.api, op, func(ctx context.Context, in *I) (out *O, err error) {
		c := ctx.Value(callerKey{}).(*caller)
		if !privileged {
			out, err = handler(ctx, c, in)
		} else {
			err = s.audited(ctx, &r, c, in, func() (any, error) {
				if out, err = handler(ctx, c, in); err != nil {
					return nil, s.problem(ctx, c.key.Tenant, err)
				}
				return out, nil
			})
		}
		if err != nil {
			return nil, s.problem(ctx, c.key.Tenant, err)
		}
		return out, nil
	})
}

func (s *server) admit(ctx huma.Context, r *spec) (*caller, error) {
	key, settings, err := access.Authenticate(ctx.Context(), s.Store, port.Cached, ctx.Header("Authorization"))
	if err == nil && settings != nil {
		err = s.throttle(settings)
	}
	if err != nil {
		return nil, err
	}
	c := &caller{key: key, settings: settings}
	if r.privileged() {
		c.path = ctx.URL().Path
	}
	switch {
	case !key.Has(r.roles...):
		forbidden := huma.Error403Forbidden(fmt.Sprint("this needs a key with one of the roles ", r.roles))
		return nil, cmp.Or[error](s.recordForbidden(ctx.Context(), r, c), forbidden)
	case settings != nil:
		return c, s.pass(ctx, r, settings)
	case r.platform:
		return c, nil
	}
	c.settings, err = s.Tenants.Get(ctx.Context(), ctx.Header(TenantHeader))
	if errors.Is(err, port.ErrNotFound) {
		return nil, huma.Error400BadRequest("an operator's key must name an existing tenant in the " + TenantHeader + " header")
	} else if err != nil {
		return nil, err
	}
	return c, s.Enrol(ctx.Context(), c.settings)
}

// Idempotent is embedded in the input of a request that must not be done twice.
type Idempotent struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"Required. Up to 255 characters, remembered for ever."`
}

const maxIdempotencyKey = 255

// Resolve implements huma.Resolver, to answer 400 where validation would answer 422.
func (i *Idempotent) Resolve(huma.Context) []error {
	if i.IdempotencyKey == "" || len(i.IdempotencyKey) > maxIdempotencyKey {
		return []error{fieldProblem(http.StatusBadRequest, "header.Idempotency-Key", "required, and at most 255 characters")}
	}
	return nil
}

// replayable is the output of an idempotent request.
type replayable[T any] struct {
	Replayed string `header:"Idempotent-Replayed" doc:"true if an earlier request under this key made the object."`
	Body     T
}

func replayed[T any](again bool, body T) *replayable[T] {
	if again {
		return &replayable[T]{"true", body}
	}
	return &replayable[T]{Body: body}
}
