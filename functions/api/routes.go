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
	everyone     = append(slices.Clone(anyRole), access.Operator)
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
	path     string           // of the request
}

func (c *caller) tenant() string { return c.settings.ID }

// owner is the tenant, or on a platform route the platform.
func (c *caller) owner() string { return access.OwnerOf(c.settings) }

func (c *caller) reviewer() bool { return c.key.Has(access.Review) }

type callerKey struct{}

// spec describes a route.
type spec struct {
	id, route, summary string // route is "METHOD /path"
	status             int    // on success; 200 if zero
	roles              []access.Role
	platform           bool // an operator's key need name no tenant
	routine            bool // its calls come in numbers, and give way to others in a busy audit trail
	intake             *intake
	adjust             func(*huma.Operation)
}

func (r *spec) reads() bool { return strings.HasPrefix(r.route, http.MethodGet+" ") }

// reply is an output with only a body.
type reply[T any] struct{ Body T }

// route registers a handler behind authentication, the throttle, the role check and the audit trail.
// Every route that takes a key goes through it.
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
		c := &caller{}
		if err := s.admit(ctx, &r, c); err != nil {
			s.refuse(ctx, c.owner(), err)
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
					return nil, s.problem(ctx, c.owner(), err)
				}
				return out, nil
			})
		}
		if err != nil {
			return nil, s.problem(ctx, c.owner(), err)
		}
		return out, nil
	})
}

// admit finds out who the caller is, and whether they may call the route now.
func (s *server) admit(ctx huma.Context, r *spec, c *caller) (err error) {
	c.key, c.settings, err = access.Authenticate(ctx.Context(), s.Store, port.Cached, ctx.Header("Authorization"))
	if err == nil && c.settings != nil {
		err = s.throttle(c.settings)
	}
	c.path = ctx.URL().Path
	named := ctx.Header(TenantHeader)
	switch {
	case err != nil:
		return err
	case !c.key.Has(r.roles...):
		forbidden := huma.Error403Forbidden(fmt.Sprint("this needs a key with one of the roles ", r.roles))
		return cmp.Or[error](s.recordForbidden(ctx.Context(), r, c), forbidden)
	case c.settings != nil && named != "" && named != c.tenant():
		return huma.Error403Forbidden("this key is tenant " + c.tenant() + "'s, and cannot act on another: use that tenant's key or the operator's")
	case c.settings != nil:
		return s.pass(ctx, r, c.settings)
	case r.platform:
		return nil
	}
	settings, err := s.Tenants.Get(ctx.Context(), named)
	if errors.Is(err, port.ErrNotFound) {
		return huma.Error400BadRequest("an operator's key must name an existing tenant in the " + TenantHeader + " header")
	} else if err != nil {
		return err
	}
	c.settings = settings
	return s.Enrol(ctx.Context(), settings)
}
