// Package deployment says where a stage's resources are, and which of them a process may use.
package deployment

import (
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"

	"sluice/shared/platform/aws/calls"
	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
	"sluice/shared/topology"
)

// Everything is an operator's access.
const Everything = ^topology.Access(0)

// Deployment is a stage as one process sees it.
type Deployment struct {
	Config  aws.Config
	Stage   names.Stage
	Account string
	DAX     string // the cluster's endpoint, if there is one
	Uses    topology.Access
	Logger  *slog.Logger
}

// Adapter gives a platform the ports of one AWS service, without a network call.
// Each lives in a package of its own, so that a Lambda links only the clients it names.
type Adapter func(Deployment, *port.Platform)

// UsesAny reports whether the process has any of the given access.
func (d Deployment) UsesAny(access topology.Access) bool { return d.Uses&access != 0 }

// Platform applies the adapters in order.
func (d Deployment) Platform(adapters ...Adapter) port.Platform {
	d.Config = calls.Tuned(d.Config)
	platform := port.Platform{Clock: port.SystemClock{}, Metrics: port.NoMetrics{}, Logger: d.Logger, Local: d.Config.BaseEndpoint != nil}
	for _, attach := range adapters {
		attach(d, &platform)
	}
	return platform
}
