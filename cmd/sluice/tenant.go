package main

import (
	"cmp"
	"fmt"
	"strings"

	"sluice/functions/api"
	"sluice/shared/apiclient"
)

type tenantCommand struct {
	Add       tenantAddCommand       `cmd:"" help:"Write a new tenant's file."`
	Validate  tenantValidateCommand  `cmd:"" help:"Check tenants' files, and with --data or --stage that they would strand nothing."`
	Check     tenantCheckCommand     `cmd:"" help:"Test the gateway, ledger and checks that a tenant's file names. A live tenant's are only probed."`
	List      tenantListCommand      `cmd:"" help:"List every tenant's state and backlog. For the operator."`
	Status    tenantStatusCommand    `cmd:"" help:"Show a tenant's state, backlog and queues."`
	Suspend   tenantSuspendCommand   `cmd:"" help:"Let a tenant's keys only read. Accepted transfers go on."`
	Drain     tenantDrainCommand     `cmd:"" help:"Take no new transfers, accounts or deposits from a tenant."`
	Resume    tenantResumeCommand    `cmd:"" help:"Serve a tenant in full again."`
	Export    tenantExportCommand    `cmd:"" help:"Write a tenant's accounts, transfers, statements, keys and audit trail as JSON lines."`
	Remove    tenantRemoveCommand    `cmd:"" help:"Revoke every key of a tenant that has no unfinished transfers and no money."`
	RotateKey tenantRotateKeyCommand `cmd:"" help:"Rotate the key that seals a tenant's data, or one account's."`
}

const tenantHeading = "TENANT MODE ISOLATION STATE BACKLOG OLDEST QUEUED DEAD"

func tenantRow(s api.TenantStatus) []string {
	oldest, state, queued, dead := "-", string(s.State), 0, 0
	if !s.OldestUnfinished.IsZero() {
		oldest = when(s.OldestUnfinished)
	}
	if s.Controls.Paused || s.Controls.GatewayPaused {
		state += ", paused"
	}
	for _, queue := range s.Queues {
		queued, dead = queued+queue.Waiting+queue.InFlight, dead+queue.Dead
	}
	return []string{s.Tenant, string(s.Mode), s.Isolation, state, fmt.Sprint(s.Backlog, " of ", s.MaxBacklog), oldest, fmt.Sprint(queued), fmt.Sprint(dead)}
}

type tenantListCommand struct{ remote }

func (c *tenantListCommand) Run(t *terminal) error {
	all, err := apiclient.All[api.TenantStatus](t, c.client(), "/v1/operator/tenants", nil, 0)
	if err != nil {
		return err
	}
	return showList(t, all, tenantHeading, tenantRow)
}

type tenantStatusCommand struct {
	remote
	ID string `arg:"" optional:"" help:"The tenant. Default: --tenant, or else the key's."`
}

func (c *tenantStatusCommand) Run(t *terminal) error {
	var status api.TenantStatus
	c.Tenant = cmp.Or(c.ID, c.Tenant)
	if err := c.client().Get(t, "/v1/status", &status); err != nil {
		return err
	}
	return t.show(status, strings.Fields(tenantHeading), tenantRow(status))
}

// stateChange is the arguments of a command by which the operator changes a tenant's state.
type stateChange struct {
	remote
	ID string `arg:"" help:"The tenant."`
}

func (c *stateChange) change(t *terminal, verb string) error {
	c.Tenant = c.ID
	var status api.TenantStatus
	if err := c.client().Post(t, "/v1/tenant/"+verb, "", nil, &status); err != nil {
		return err
	}
	return t.show(status, strings.Fields(tenantHeading), tenantRow(status))
}

type (
	tenantSuspendCommand struct{ stateChange }
	tenantDrainCommand   struct{ stateChange }
	tenantResumeCommand  struct{ stateChange }
	tenantRemoveCommand  struct{ stateChange }
)

func (c *tenantSuspendCommand) Run(t *terminal) error { return c.change(t, "suspend") }
func (c *tenantDrainCommand) Run(t *terminal) error   { return c.change(t, "drain") }
func (c *tenantResumeCommand) Run(t *terminal) error  { return c.change(t, "resume") }
func (c *tenantRemoveCommand) Run(t *terminal) error  { return c.change(t, "remove") }

type tenantRotateKeyCommand struct {
	remote
	Account string `placeholder:"ID" help:"Rotate this account's key instead of the tenant's."`
}

func (c *tenantRotateKeyCommand) Run(t *terminal) error {
	owner := "/v1/tenant"
	if c.Account != "" {
		owner = apiclient.AccountPath(c.Account)
	}
	var key api.DataKey
	if err := c.client().Post(t, owner+"/rotate_data_key", "", nil, &key); err != nil {
		return err
	}
	return t.show(key, []string{fmt.Sprintf("Generation %d seals from now on.", key.Generation)})
}
