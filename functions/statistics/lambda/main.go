// Command lambda runs the statistics function on AWS.
package main

import (
	"sluice/functions/statistics"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/platform/otlp"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Statistics, settings.Attach, dynamo.Attach, bucket.Attach)
	otlp.Attach(&f.Platform)
	f.ServeStream(statistics.New(store.New(f.Platform)))
}
