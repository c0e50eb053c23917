// Command lambda runs the webhooks function on AWS.
package main

import (
	"sluice/functions/webhooks"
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
	f := invoke.New(topology.Webhooks, settings.Attach, dynamo.Attach, stream.Attach, queue.Attach, masterkey.Attach)
	f.ServeQueue(webhooks.New(store.New(f.Platform)))
}
