// Command lambda runs the gateway function on AWS.
package main

import (
	"sluice/functions/gateway"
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
	f := invoke.New(topology.Gateway, settings.Attach, dynamo.Attach, dax.Attach, stream.Attach, queue.Attach, masterkey.Attach)
	f.ServeQueue(gateway.New(store.New(f.Platform)))
}
