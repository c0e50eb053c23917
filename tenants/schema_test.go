package tenants

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sluice/shared/fraud/rules"
	"sluice/shared/tenant"
)

type schema struct {
	Ref        string             `json:"$ref"`
	Defs       map[string]*schema `json:"$defs"`
	Properties map[string]*schema `json:"properties"`
	Items      *schema            `json:"items"`
	Enum       []string           `json:"enum"`
}

func TestSchemaMatchesSettings(t *testing.T) {
	data, err := os.ReadFile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var root schema
	if err := json.Unmarshal(data, &root); err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{
		".concurrency": concurrencyKeys(), ".checks": checkSteps, ".tier": tierNames(), ".gateway.protocol": protocols,
		".limits.channel": tenant.Channels, ".limits.rail": tenant.Rails, ".fraud.rules.action": rules.Actions,
	}
	var compare func(path string, s *schema, goType reflect.Type)
	compare = func(path string, s *schema, goType reflect.Type) {
		if s.Ref != "" {
			s = root.Defs[strings.TrimPrefix(s.Ref, "#/$defs/")]
		}
		children := map[string]reflect.Type{}
		switch goType.Kind() {
		case reflect.Pointer:
			compare(path, s, goType.Elem())
			return
		case reflect.Slice:
			compare(path, s.Items, goType.Elem())
		case reflect.Map:
			for _, key := range lists[path] {
				children[key] = goType.Elem()
			}
		case reflect.Struct:
			for key, field := range fieldsOf(goType) {
				children[key] = field.Type
			}
		default:
			if want := lists[path]; want != nil && !slices.Equal(s.Enum, want) {
				t.Errorf("%s: the schema allows %v, and the loader %v", path, s.Enum, want)
			}
		}
		if got, want := slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(maps.Keys(children)); !slices.Equal(got, want) {
			t.Fatalf("%s: the schema has %v, and the settings have %v", path, got, want)
		}
		for key, child := range children {
			compare(path+"."+key, s.Properties[key], child)
		}
	}
	compare("", &root, reflect.TypeFor[tenant.Settings]())
}
