package access

import (
	"context"
	"fmt"

	"sluice/shared/audit"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
)

// Credentials is a deployment's first keys.
type Credentials struct {
	Operator string              `json:"operator"`
	Tenants  map[string][]string `json:"tenants"`
}

// sandboxPeople is one to submit and two to approve.
const sandboxPeople = 3

// Bootstrap adds to c what it lacks: an operator's key, and three keys with every role for each sandbox.
// A live tenant's keys are issued by the operator, to named people.
func Bootstrap(ctx context.Context, s *store.Store, c *Credentials) (err error) {
	if c.Tenants == nil {
		c.Tenants = map[string][]string{}
	}
	if c.Operator == "" {
		if c.Operator, err = issueFirst(ctx, s, nil, "operator", []Role{Operator}); err != nil {
			return err
		}
	}
	tenants, err := s.Tenants.List(ctx)
	if err != nil {
		return err
	}
	for _, settings := range tenants {
		if settings.Mode != tenant.Sandbox || len(c.Tenants[settings.ID]) > 0 {
			continue
		}
		if enrolled, err := s.StateOf(ctx, port.Consistent, settings.ID); err != nil {
			return err
		} else if enrolled.State == store.Removed {
			continue
		}
		for n := range sandboxPeople {
			token, err := issueFirst(ctx, s, settings, fmt.Sprint("sandbox-user-", n+1), TenantRoles)
			if err != nil {
				return err
			}
			c.Tenants[settings.ID] = append(c.Tenants[settings.ID], token)
		}
	}
	return nil
}

// issueFirst issues a key that no other key asked for. Nobody can use it until it is in the audit trail.
func issueFirst(ctx context.Context, s *store.Store, settings *tenant.Settings, holder string, roles []Role) (string, error) {
	token, key, err := Issue(ctx, s, settings, Key{Holder: holder, Person: holder, Roles: roles})
	if err == nil {
		_, err = audit.Record(ctx, s, key.Tenant, audit.Act{
			Holder: "sluice", Action: "bootstrap-key", Detail: map[string]string{"id": key.ID, "holder": holder}, Outcome: audit.Done,
		})
	}
	if err != nil {
		return "", err
	}
	return token, nil
}
