package aws_test

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"sluice/shared/topology"
)

func mainOf(f topology.Function) string { return "../../../functions/" + f.Name + "/lambda" }

// clientsFor names the SDK services that a function's access needs.
func clientsFor(f topology.Function) map[string]bool {
	needed := map[string]bool{"ssm": true}
	for client, access := range map[string]topology.Access{
		"dynamodb": topology.ReadTable | topology.ReadCache | topology.WriteTable | topology.ReadKeys | topology.WriteKeys,
		"dax":      topology.ReadCache,
		"kinesis":  topology.AppendLog,
		"sqs":      topology.SendQueues | topology.SendDead | topology.CountQueues | topology.ManageDead,
		"kms":      topology.ReadKeys | topology.WriteKeys,
		"s3":       topology.ReadFiles | topology.WriteFiles | topology.ReadArchive | topology.WriteArchive | topology.KeepBatches,
	} {
		if f.Uses&access != 0 || client == "sqs" && f.Trigger == topology.OnQueue {
			needed[client] = true
		}
	}
	return needed
}

// clientsIn names the SDK services among a main's packages.
func clientsIn(packages []string) map[string]bool {
	linked := map[string]bool{}
	for _, path := range packages {
		if service, ok := strings.CutPrefix(path, "github.com/aws/aws-sdk-go-v2/service/"); ok && !strings.Contains(service, "/") {
			linked[service] = true
		}
	}
	if slices.Contains(packages, "github.com/aws/aws-dax-go-v2/dax") {
		linked["dax"] = true
		for _, service := range []string{"signin", "sso", "ssooidc", "sts"} { // its client imports the SDK's config loader
			delete(linked, service)
		}
	}
	return linked
}

func TestEachFunctionHasAMainThatLinksOnlyItsClients(t *testing.T) {
	for _, f := range topology.Functions {
		// Reading the file also tells the test cache to watch it.
		source, err := os.ReadFile(mainOf(f) + "/main.go")
		if err != nil {
			t.Errorf("%s has no main: %v", f.Name, err)
			continue
		}
		if !strings.Contains(strings.ToLower(string(source)), "invoke.new(topology."+f.Name+",") {
			t.Errorf("the main of %s does not name its own topology entry", f.Name)
		}
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", mainOf(f)).Output()
		if err != nil {
			t.Fatalf("go list %s: %v", mainOf(f), err)
		}
		packages := strings.Fields(string(out))
		if got, want := clientsIn(packages), clientsFor(f); !maps.Equal(got, want) {
			t.Errorf("%s links %v, and its access needs %v: change the adapters in its main",
				f.Name, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
		}
		if !slices.Contains(packages, "sluice/functions/"+f.Name) || slices.Contains(packages, "github.com/cockroachdb/pebble/v2") {
			t.Errorf("%s must link its handler, and not the embedded platform", f.Name)
		}
	}
}
