package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/shared/access"
	"sluice/shared/lifecycle"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
)

func (s *server) tenantRoutes() {
	route(s, spec{id: "get-status", route: "GET /v1/status", roles: everyone,
		summary: "Get the tenant's state, backlog and queues"}, s.getStatus)
	route(s, spec{id: "list-tenants", route: "GET /v1/operator/tenants", roles: operatorOnly, platform: true,
		summary: "List every tenant's state, backlog and queues"}, s.listTenants)
	for _, change := range []struct {
		verb    string
		state   store.State
		summary string
	}{
		{"suspend", store.Suspended, "Let a tenant's keys only read"},
		{"drain", store.Draining, "Take no new transfers, accounts or deposits from a tenant"},
		{"resume", store.Serving, "Serve a tenant in full again"},
		{"remove", store.Removed, "Revoke every key of a tenant that has no unfinished transfers and no money"},
	} {
		route(s, spec{id: change.verb + "-tenant", route: "POST /v1/tenant/" + change.verb, roles: operatorOnly, summary: change.summary},
			s.changingState(change.state))
	}
}

// QueueStatus is one function's queue, counted in messages.
type QueueStatus struct {
	Function string `json:"function"`
	Waiting  int    `json:"waiting"`
	InFlight int    `json:"in_flight"`
	Dead     int    `json:"dead"`
	Missing  bool   `json:"missing,omitempty"`
}

// TenantStatus is how a tenant is doing.
type TenantStatus struct {
	Tenant           string         `json:"tenant"`
	Name             string         `json:"name"`
	Mode             tenant.Mode    `json:"mode" enum:"sandbox,live"`
	TimeZone         string         `json:"time_zone"`
	Isolation        string         `json:"isolation" enum:"dedicated,pooled"`
	Tier             string         `json:"tier,omitempty"`
	State            store.State    `json:"state" enum:"active,suspended,draining,removed"`
	Controls         store.Controls `json:"controls"`
	Backlog          int            `json:"backlog" doc:"Unfinished transfers, less those scheduled for later. Counted every few seconds."`
	MaxBacklog       int            `json:"max_backlog"`
	Parked           int            `json:"parked" doc:"Of the backlog: behind a pause, or a system that is down."`
	InReview         int            `json:"in_review"`
	Stalled          int            `json:"stalled"`
	OldestUnfinished time.Time      `json:"oldest_unfinished,omitzero" doc:"When the oldest transfer that waits for no person was started."`
	Queues           []QueueStatus  `json:"queues" nullable:"false" doc:"A pool's are shared, so only the operator sees them."`
	Throttle         int            `json:"throttle,omitempty" doc:"Requests a second that the tenant may make. Absent: any number."`
	Throttled        *int64         `json:"throttled,omitempty" doc:"Requests answered 429 since the embedded server started. On AWS, see CloudWatch."`
}

func (s *server) statusOf(ctx context.Context, settings *tenant.Settings, withQueues bool) (TenantStatus, error) {
	enrolled, stateErr := s.StateOf(ctx, port.Consistent, settings.ID)
	backlog, _, backlogErr := store.Peek[store.Backlog](ctx, s.Table, port.Cached, store.BacklogKey(settings.ID))
	controls, err := s.Controls(ctx, settings.ID)
	if err = errors.Join(err, stateErr, backlogErr); err != nil {
		return TenantStatus{}, err
	}
	status := TenantStatus{
		Tenant: settings.ID, Name: settings.Name, Mode: settings.Mode, TimeZone: settings.TimeZone, Isolation: settings.Isolation, Tier: settings.Tier,
		State: enrolled.State, Controls: *controls, Backlog: backlog.Total(), MaxBacklog: settings.MaxBacklog,
		Parked: backlog.Parked, InReview: backlog.Review, Stalled: backlog.Stalled, Queues: []QueueStatus{},
	}
	if backlog.Oldest != 0 {
		status.OldestUnfinished = backlog.Oldest.UTC()
	}
	if planOf(settings) != nil || !s.OneProcess {
		status.Throttle = settings.UsagePlan().Rate
	}
	if s.OneProcess {
		status.Throttled = new(s.gateOf(settings.ID).throttled.Load())
	}
	if !withQueues {
		return status, nil
	}
	for _, f := range topology.With(topology.OnQueue) {
		depth, err := s.Queues.Depth(ctx, port.Queue{Owner: settings.QueueOwner(), Function: f.Name})
		if err != nil && !errors.Is(err, port.ErrNotFound) {
			return status, err
		}
		status.Queues = append(status.Queues, QueueStatus{f.Name, depth.Waiting, depth.InFlight, depth.Dead, err != nil})
	}
	return status, nil
}

func (s *server) getStatus(ctx context.Context, c *caller, _ *struct{}) (*reply[TenantStatus], error) {
	status, err := s.statusOf(ctx, c.settings, c.settings.Isolation == tenant.Dedicated || c.key.Has(access.Operator))
	return &reply[TenantStatus]{status}, err
}

// Each tenant's status takes a call for each queue, so pages are short and read side by side.
const (
	tenantsPerPage = 100
	statusesAtOnce = 16
)

func (s *server) listTenants(ctx context.Context, _ *caller, in *Onward) (*reply[List[TenantStatus]], error) {
	all, err := s.Tenants.List(ctx)
	if err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(slices.Clone(all), func(t *tenant.Settings) bool { return t.ID <= in.Cursor })
	page := List[TenantStatus]{Data: make([]TenantStatus, min(len(rest), in.Limit, tenantsPerPage))}
	var reading errgroup.Group
	reading.SetLimit(statusesAtOnce)
	for i := range page.Data {
		reading.Go(func() (err error) {
			if page.Data[i], err = s.statusOf(ctx, rest[i], true); err != nil {
				return fmt.Errorf("tenant %s: %w", rest[i].ID, err)
			}
			return nil
		})
	}
	if len(rest) > len(page.Data) {
		page.NextCursor = new(rest[len(page.Data)-1].ID)
	}
	err = reading.Wait()
	return &reply[List[TenantStatus]]{page}, err
}

func (s *server) changingState(state store.State) func(context.Context, *caller, *struct{}) (*reply[TenantStatus], error) {
	return func(ctx context.Context, c *caller, none *struct{}) (*reply[TenantStatus], error) {
		if err := lifecycle.Become(ctx, s.Store, c.tenant(), state); err != nil {
			return nil, err
		}
		return s.getStatus(ctx, c, none)
	}
}
