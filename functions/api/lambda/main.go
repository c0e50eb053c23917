// Command lambda runs the api function on AWS.
package main

import (
	"sluice/functions/api"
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
	f := invoke.New(topology.API, settings.Attach, dynamo.Attach, dax.Attach, stream.Attach, queue.Attach, masterkey.Attach, bucket.Attach)
	f.ServeRequests(api.New(store.New(f.Platform)))
}
