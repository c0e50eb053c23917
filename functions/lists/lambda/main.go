// Command lambda runs the lists function on AWS.
package main

import (
	"sluice/functions/lists"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/aws/stream"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Lists, settings.Attach, dynamo.Attach, stream.Attach, bucket.Attach)
	f.ServeSchedule(lists.New(store.New(f.Platform)))
}
