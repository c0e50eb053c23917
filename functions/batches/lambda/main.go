// Command lambda runs the batches function on AWS.
package main

import (
	"sluice/functions/batches"
	"sluice/shared/platform/aws/bucket"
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
	f := invoke.New(topology.Batches, settings.Attach, dynamo.Attach, stream.Attach, queue.Attach, masterkey.Attach, bucket.Attach)
	f.ServeQueue(batches.New(store.New(f.Platform)))
}
