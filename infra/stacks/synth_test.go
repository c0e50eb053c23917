package stacks_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"sluice/infra/stacks"
	"sluice/infra/stage"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/tenants"
)

const (
	shippedStages = "../../stages.yaml"
	everyOption   = "testdata/everything.yaml"

	acme    = "{id: acme, mode: sandbox, throttle: {rate: 300, burst: 700}, concurrency: {default: 6, fraud: 3}}"
	bank    = "{id: bank, mode: live, concurrency: {gateway: 40}, gateway: {url: 'https://gateway.example'}}"
	initech = "{id: initech, mode: sandbox, isolation: pooled, tier: medium}"
)

// A synth takes seconds, so tests share these.
var (
	dev = sync.OnceValue(func() assembly {
		return synthStage(roster(shippedStages, "dev", acme, bank, initech), withNag)
	})
	released = sync.OnceValue(func() assembly {
		return synthPipeline(roster(everyOption, "staging", acme, bank, initech), roster(everyOption, "production", acme, bank, initech), withNag)
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	jsii.Close()
	os.Exit(status)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func settingsOf(file, name string) stage.Settings { return must(must(stage.Load(file)).Stage(name)) }

func roster(file, name string, tenantFiles ...string) *stage.Roster {
	return admit(settingsOf(file, name), tenantFiles...)
}

func admit(s stage.Settings, tenantFiles ...string) *stage.Roster {
	var all []*tenant.Settings
	for _, text := range tenantFiles {
		id, _, _ := strings.Cut(strings.TrimPrefix(text, "{id: "), ",")
		all = append(all, must(tenants.Parse(id+".yaml", []byte(text))))
	}
	return must(s.Admit(all))
}

func synthStage(r *stage.Roster, extras ...func(awscdk.App)) assembly {
	return synth(func(app awscdk.App, binaries string) { stacks.AddStage(app, r, binaries) }, extras)
}

func synthPipeline(staging, production *stage.Roster, extras ...func(awscdk.App)) assembly {
	settings := must(must(stage.Load(everyOption)).PipelineSettings())
	return synth(func(app awscdk.App, binaries string) {
		stacks.AddPipeline(app, settings, staging, production, binaries)
	}, extras)
}

func withNag(app awscdk.App) { awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil) }

// synth uses a line of text for each Lambda's binary.
func synth(add func(app awscdk.App, binaries string), extras []func(awscdk.App)) assembly {
	dir := must(os.MkdirTemp("", "sluice-synth-"))
	defer func() { check(os.RemoveAll(dir)) }()
	binaries, out := filepath.Join(dir, "binaries"), filepath.Join(dir, "out")
	for _, f := range topology.Functions {
		check(os.MkdirAll(filepath.Join(binaries, f.Name), 0o700))
		check(os.WriteFile(filepath.Join(binaries, f.Name, "bootstrap"), []byte(f.Name), 0o600))
	}
	app := stacks.NewApp(awscdk.AppProps{Outdir: &out, BuiltinCloudFormationValidation: jsii.Bool(false)})
	add(app, binaries)
	for _, extra := range extras {
		extra(app)
	}
	app.Synth(nil)
	return readAssembly(os.DirFS(out))
}

// assembly is what a synth wrote.
type assembly struct {
	stacks  map[string]*stack
	lookups int      // values that the CLI would have to ask AWS for
	nag     []string // a line of cdk-nag's reports for each rule and resource
}

type stack struct {
	text      string
	protected bool
	after     []string
	Resources map[string]node
	Outputs   map[string]node
}

func readAssembly(files fs.FS) assembly {
	a := assembly{stacks: map[string]*stack{}}
	check(fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		switch {
		case strings.HasSuffix(name, "NagReport.csv"):
			a.nag = append(a.nag, strings.Split(string(must(fs.ReadFile(files, name))), "\n")...)
		case filepath.Base(name) == "manifest.json":
			a.readManifest(must(fs.Sub(files, filepath.Dir(name))))
		}
		return err
	}))
	return a
}

func (a *assembly) readManifest(files fs.FS) {
	var manifest struct {
		Missing   []any
		Artifacts map[string]struct {
			Type         string
			Dependencies []string
			Properties   struct {
				StackName, TemplateFile string
				TerminationProtection   bool
			}
		}
	}
	check(json.Unmarshal(must(fs.ReadFile(files, "manifest.json")), &manifest))
	a.lookups += len(manifest.Missing)
	for name, artifact := range manifest.Artifacts {
		if artifact.Type != "aws:cloudformation:stack" {
			continue
		}
		text := must(fs.ReadFile(files, artifact.Properties.TemplateFile))
		s := &stack{text: string(text), protected: artifact.Properties.TerminationProtection, after: artifact.Dependencies}
		check(json.Unmarshal(text, s))
		if artifact.Properties.StackName != "" {
			name = artifact.Properties.StackName
		}
		a.stacks[name] = s
	}
}

// all returns the resources of a type, which is written without "AWS::".
func (s *stack) all(kind string) []node {
	var found []node
	for _, resource := range s.Resources {
		if resource["Type"] == "AWS::"+kind {
			found = append(found, resource)
		}
	}
	return found
}

// one returns the only resource of a type whose properties have the given paths and values.
func (s *stack) one(t *testing.T, kind string, pathsAndValues ...string) node {
	t.Helper()
	found := slices.DeleteFunc(s.all(kind), func(n node) bool {
		for pair := range slices.Chunk(pathsAndValues, 2) {
			if n.text(pair[0]) != pair[1] {
				return true
			}
		}
		return false
	})
	if len(found) != 1 {
		t.Fatalf("%d resources are %s with %q, want 1", len(found), kind, pathsAndValues)
	}
	return found[0]
}

// target returns the resource that a Ref or GetAtt at the path points to.
func (s *stack) target(n node, path string) node {
	id, _, _ := strings.Cut(strings.Trim(n.text(path), "<>"), ".")
	return s.Resources[id]
}

// node is a resource, or an object within one.
type node map[string]any

// at follows a path of keys and indexes, separated by "/". A resource's Properties are implied.
func (n node) at(path string) any {
	var value any = map[string]any(n)
	steps := strings.Split(path, "/")
	if properties, ok := n["Properties"].(map[string]any); ok && (properties[steps[0]] != nil || n[steps[0]] == nil) {
		value = properties
	}
	for _, step := range steps {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			value = nil
			for i, item := range parent {
				if fmt.Sprint(i) == step {
					value = item
				}
			}
		default:
			return nil
		}
	}
	return value
}

func (n node) list(path string) []node {
	items, _ := n.at(path).([]any)
	nodes := make([]node, len(items))
	for i, item := range items {
		nodes[i] = item.(map[string]any)
	}
	return nodes
}

// text gives a value as it would deploy: "" if absent, and JSON for a list or an object.
func (n node) text(path string) string {
	switch value := resolve(n.at(path)).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		check(encoder.Encode(value))
		return strings.TrimSpace(encoded.String())
	}
}

// expect compares the text at each path.
func (n node) expect(t *testing.T, want map[string]any) {
	t.Helper()
	for path, value := range want {
		if got := n.text(path); got != fmt.Sprint(value) {
			t.Errorf("%v %s is %q, want %q", n["Type"], path, got, fmt.Sprint(value))
		}
	}
}

// The region is the longest in use, since policies' sizes are measured with it.
const here = "ap-southeast-1:000000000000"

var pseudoParameters = map[string]string{
	"AWS::Partition": "aws", "AWS::Region": "ap-southeast-1", "AWS::AccountId": "000000000000", "AWS::URLSuffix": "amazonaws.com",
}

// resolve evaluates joins and pseudo parameters, and writes any other reference as <id> or <id.attribute>.
func resolve(value any) any {
	switch v := value.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = resolve(item)
		}
		return items
	case map[string]any:
		return resolveObject(v)
	}
	return value
}

func resolveObject(object map[string]any) any {
	if id, ok := object["Ref"].(string); ok {
		if value, ok := pseudoParameters[id]; ok {
			return value
		}
		return "<" + id + ">"
	}
	if attribute, ok := object["Fn::GetAtt"].([]any); ok {
		return fmt.Sprintf("<%s.%s>", attribute...)
	}
	if export, ok := object["Fn::ImportValue"].(string); ok {
		return "<" + export + ">"
	}
	if join, ok := object["Fn::Join"].([]any); ok {
		var parts []string
		for _, part := range resolve(join[1]).([]any) {
			parts = append(parts, fmt.Sprint(part))
		}
		return strings.Join(parts, join[0].(string))
	}
	resolved := map[string]any{}
	for key, value := range object {
		resolved[key] = resolve(value)
	}
	return resolved
}

func mentions(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %s", what, part, text)
		}
	}
}
