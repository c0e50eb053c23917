// Package dax puts the process cache, and DAX where the stage has it, in front of the state table.
package dax

import (
	"context"
	"sync"

	daxclient "github.com/aws/aws-dax-go-v2/dax"

	"sluice/shared/platform/aws/cache"
	"sluice/shared/platform/aws/deployment"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/port"
)

// Attach is the deployment.Adapter for cached reads. It must follow dynamo.Attach.
func Attach(d deployment.Deployment, p *port.Platform) {
	var shared cache.Shared
	if d.DAX != "" {
		shared = cluster(d)
	}
	p.Table = cache.New(p.Table, shared, d.Logger)
}

// cluster connects at the first read, because making a client discovers the cluster's nodes over the network.
func cluster(d deployment.Deployment) cache.Shared {
	connect := sync.OnceValues(func() (*daxclient.Dax, error) {
		cfg := daxclient.NewConfig(d.Config, d.DAX)
		cfg.ReadRetries = 0 // the table is the retry
		return daxclient.New(cfg)
	})
	return func(ctx context.Context, keys []port.Key) ([]port.Item, error) {
		client, err := connect()
		if err != nil {
			return nil, err
		}
		return dynamo.Fetch(ctx, client, d.Stage.StateTable(), port.Cached, keys)
	}
}
