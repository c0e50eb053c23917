// Package functions names every handler, for the platforms that run them all in one process.
// A Lambda's main imports only its own.
package functions

import (
	"sluice/functions/archiver"
	"sluice/functions/auditor"
	"sluice/functions/balance"
	"sluice/functions/batches"
	"sluice/functions/entitlements"
	"sluice/functions/fraud"
	"sluice/functions/gateway"
	"sluice/functions/limits"
	"sluice/functions/lists"
	"sluice/functions/notifier"
	"sluice/functions/orchestrator"
	"sluice/functions/sanctions"
	"sluice/functions/statistics"
	"sluice/functions/sweeper"
	"sluice/functions/webhooks"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/topology"
)

// Streams are the log's consumers.
var Streams = map[string]func(*store.Store) port.StreamHandler{
	topology.Orchestrator: orchestrator.New,
	topology.Statistics:   statistics.New,
	topology.Archiver:     archiver.New,
	topology.Notifier:     notifier.New,
}

// Queues are the functions fed by each tenant's queues.
var Queues = map[string]func(*store.Store) port.QueueHandler{
	topology.Entitlements: entitlements.New,
	topology.Limits:       limits.New,
	topology.Sanctions:    sanctions.New,
	topology.Fraud:        fraud.New,
	topology.Balance:      balance.New,
	topology.Gateway:      gateway.New,
	topology.Webhooks:     webhooks.New,
	topology.Batches:      batches.New,
}

// Jobs are the scheduled functions.
var Jobs = map[string]func(*store.Store) port.Job{
	topology.Sweeper: sweeper.New,
	topology.Auditor: auditor.New,
	topology.Lists:   lists.New,
}
