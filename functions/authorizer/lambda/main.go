// Command lambda runs the authorizer function on AWS.
package main

import (
	"sluice/functions/authorizer"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/invoke"
	"sluice/shared/platform/aws/settings"
	"sluice/shared/store"
	"sluice/shared/topology"
)

func main() {
	f := invoke.New(topology.Authorizer, settings.Attach, dynamo.Attach)
	invoke.Serve(f, authorizer.New(store.New(f.Platform), f.Stage))
}
