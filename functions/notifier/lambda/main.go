// Command lambda runs the notifier function on AWS.
package main

import (
	"sluice/functions/notifier"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/queue"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Notifier, settings.Attach, dynamo.Attach, stream.Attach, queue.Attach, bucket.Attach)
	f.ServeStream(notifier.New(store.New(f.Platform)))
}
