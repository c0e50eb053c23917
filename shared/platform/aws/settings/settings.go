// Package settings is port.Tenants on SSM Parameter Store, where each tenant's stack keeps its settings.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	lru "github.com/hashicorp/golang-lru/v2"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/tenant"
)

// maxRemembered is twice the standard parameters that an account can hold, to leave room for unknown ids.
const maxRemembered = 20_000

// An id with a slash or a colon would name another parameter, or an old version of one.
var plainName = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// Tenants reads settings on demand and keeps them for about a minute.
type Tenants struct {
	client *ssm.Client
	stage  names.Stage
	logger *slog.Logger

	byID *lru.Cache[string, *kept[*tenant.Settings]]
	all  kept[[]*tenant.Settings]
}

// Attach is the deployment.Adapter for tenants' settings.
func Attach(d deployment.Deployment, p *port.Platform) {
	byID, _ := lru.New[string, *kept[*tenant.Settings]](maxRemembered) // fails only for a size below 1
	p.Tenants = &Tenants{client: ssm.NewFromConfig(d.Config), stage: d.Stage, logger: d.Logger, byID: byID}
}

func (t *Tenants) slot(id string) *kept[*tenant.Settings] {
	slot, ok := t.byID.Get(id)
	if !ok {
		slot = new(kept[*tenant.Settings])
		t.byID.Add(id, slot)
	}
	return slot
}

// Get implements port.Tenants.
func (t *Tenants) Get(ctx context.Context, id string) (*tenant.Settings, error) {
	if !plainName.MatchString(id) {
		return nil, fmt.Errorf("tenant %q: %w", id, port.ErrNotFound)
	}
	return t.slot(id).get(ctx, t.logger, func(ctx context.Context) (*tenant.Settings, error) {
		out, err := t.client.GetParameter(ctx, &ssm.GetParameterInput{Name: aws.String(t.stage.TenantParameter(id))})
		if _, missing := errors.AsType[*types.ParameterNotFound](err); missing {
			err = port.ErrNotFound
		}
		if err != nil {
			return nil, fmt.Errorf("tenant %q: %w", id, err)
		}
		return decode(*out.Parameter)
	})
}

// List implements port.Tenants. One tenant's unreadable settings do not hide the others.
func (t *Tenants) List(ctx context.Context) ([]*tenant.Settings, error) {
	return t.all.get(ctx, t.logger, func(ctx context.Context) ([]*tenant.Settings, error) {
		var all []*tenant.Settings
		input := &ssm.GetParametersByPathInput{Path: aws.String(t.stage.TenantsPath())}
		for pages := ssm.NewGetParametersByPathPaginator(t.client, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, fmt.Errorf("list tenants: %w", err)
			}
			for _, parameter := range page.Parameters {
				settings, err := decode(parameter)
				if err != nil {
					t.logger.Error("a tenant is left out of the list", "error", err)
					continue
				}
				t.slot(settings.ID).set(settings)
				all = append(all, settings)
			}
		}
		slices.SortFunc(all, func(a, b *tenant.Settings) int { return cmp.Compare(a.ID, b.ID) })
		return all, nil
	})
}

func decode(parameter types.Parameter) (*tenant.Settings, error) {
	name := aws.ToString(parameter.Name)
	settings, err := names.DecodeSettings(aws.ToString(parameter.Value))
	if err != nil {
		return nil, fmt.Errorf("parameter %s: %w", name, err)
	}
	if settings.ID != path.Base(name) {
		return nil, fmt.Errorf("parameter %s holds the settings of tenant %q", name, settings.ID)
	}
	return settings, nil
}
