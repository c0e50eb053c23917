// Command lambda runs the auditor function on AWS.
package main

import (
	"sluice/functions/auditor"
	"sluice/shared/platform/aws/bucket"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/masterkey"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Auditor, settings.Attach, dynamo.Attach, masterkey.Attach, bucket.Attach)
	f.ServeSchedule(auditor.New(store.New(f.Platform)))
}
