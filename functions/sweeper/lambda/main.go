// Command lambda runs the sweeper function on AWS.
package main

import (
	"sluice/functions/sweeper"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Sweeper, settings.Attach, dynamo.Attach, stream.Attach, queue.Attach)
	f.ServeSchedule(sweeper.New(store.New(f.Platform)))
}
