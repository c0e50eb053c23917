// Command lambda runs the sanctions function on AWS.
package main

import (
	"runtime/debug"

	"sluice/functions/sanctions"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/dax"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/masterkey"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	// The function's memory is paid for whether used or not, and collections would otherwise double the cost of loading the index.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(int64(topology.Named(topology.Sanctions).MemoryMB) << 20 * 3 / 4)

	f := invoke.New(topology.Sanctions, settings.Attach, dynamo.Attach, dax.Attach, stream.Attach, queue.Attach, masterkey.Attach, bucket.Attach)
	f.ServeQueue(sanctions.New(store.New(f.Platform)))
}
