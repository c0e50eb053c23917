// Command lambda runs the entitlements function on AWS.
package main

import (
	"sluice/functions/entitlements"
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
	f := invoke.New(topology.Entitlements, settings.Attach, dynamo.Attach, dax.Attach, stream.Attach, queue.Attach, masterkey.Attach)
	f.ServeQueue(entitlements.New(store.New(f.Platform)))
}
