// Command lambda runs the archiver function on AWS.
package main

import (
	"sluice/functions/archiver"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Archiver, settings.Attach, bucket.Attach)
	f.ServeStream(archiver.New(store.New(f.Platform)))
}
