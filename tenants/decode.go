package tenants

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

const (
	maxItems = 1000 // of a list, or keys of a mapping
	// maxMerges bounds the << of one mapping, with those that they bring in: anchors can form a loop.
	maxMerges = 8
)

// decode fills target from node. The library's decoder stops at the first problem, turns 10.50 into 10,
// and keeps no lines for the checks that follow.
func (f *file) decode(path string, node ast.Node, target reflect.Value) {
	if len(f.problems) > maxItems { // aliases can repeat one mistake a million times
		return
	}
	node = f.resolve(node)
	if node == nil {
		f.report(path, "the alias has no anchor before it: define one with &name, or put the value in quotes")
		return
	}
	if node.Type() == ast.NullType {
		f.decodeNull(path, target.Type())
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch target.Kind() {
	case reflect.Struct:
		f.decodeStruct(path, node, target)
	case reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, e := range f.entries(path, node) {
			value := reflect.New(target.Type().Elem()).Elem()
			f.decode(e.path, e.value, value)
			target.SetMapIndex(reflect.ValueOf(e.key), value)
		}
	case reflect.Slice:
		f.decodeList(path, node, target)
	default:
		f.decodeScalar(path, node, target)
	}
}

// decodeNull takes an empty section as left out. An empty value is refused: "daily:" must not mean no limit.
func (f *file) decodeNull(path string, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, t.Kind()) {
		f.report(path, "has no value: give it one, or remove the key")
	}
}

func (f *file) decodeStruct(path string, node ast.Node, target reflect.Value) {
	fields := fieldsOf(target.Type())
	for _, e := range f.entries(path, node) {
		if field, known := fields[e.key]; known {
			f.decode(e.path, e.value, target.FieldByIndex(field.Index))
		} else if e.key != "" && strings.Trim(e.key, "0123456789.") == "" {
			f.report(e.path, "a comma split a number here: write amounts in minor units without commas, as in 100000")
		} else {
			f.report(e.path, "unknown key: %s", suggest(e.key, slices.Sorted(maps.Keys(fields))))
		}
	}
}

// fieldsOf returns a struct's fields by key, with those of the structs that it embeds.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

func (f *file) decodeList(path string, node ast.Node, target reflect.Value) {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		f.report(path, `must be a list: start each item with "- ", or write [] for none`)
		return
	}
	if len(list.Values) > maxItems {
		f.report(path, "has %d items, and the limit is %d", len(list.Values), maxItems)
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(list.Values), len(list.Values)))
	for i, item := range list.Values {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		f.lines[itemPath] = lineOf(item)
		f.decode(itemPath, item, target.Index(i))
	}
}

func (f *file) decodeScalar(path string, node ast.Node, target reflect.Value) {
	text, ok := textOf(node)
	if !ok {
		f.report(path, "must be a single value: remove the list or keys under it, or put it in quotes")
		return
	}
	if custom, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := custom.UnmarshalText([]byte(strings.ToLower(text))); err != nil {
			f.report(path, "%v", err)
		}
		return
	}
	switch target.Kind() {
	case reflect.String:
		target.SetString(text)
	case reflect.Bool:
		truth, ok := map[string]bool{"true": true, "yes": true, "false": false, "no": false}[strings.ToLower(text)]
		if !ok {
			f.report(path, "%q is neither true nor false: write one of those", text)
		}
		target.SetBool(truth)
	default:
		number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, target.Type().Bits())
		if err != nil {
			f.report(path, "%q is not a whole number in range: write digits only, and amounts in minor units (1050 for 10.50)", text)
		}
		target.SetInt(number)
	}
}

// textOf returns a scalar as it was written, whatever type YAML would guess: the id 007 is not 7.
func textOf(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(n.Value.Value), true
	case *ast.AliasNode, *ast.AnchorNode:
		return "", false
	case ast.ScalarNode:
		return strings.TrimSpace(n.GetToken().Value), true
	}
	return "", false
}

type entry struct {
	key, path string
	value     ast.Node
}

// entries lists a mapping's keys and notes their lines. Its own keys win over those merged in with <<.
func (f *file) entries(path string, node ast.Node) (list []entry) {
	budget := maxMerges
	f.gather(path, node, &list, &budget)
	return list
}

func (f *file) gather(path string, node ast.Node, list *[]entry, merges *int) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok || len(mapping.Values) > maxItems {
		f.report(path, `must be lines of the form "key: value", at most %d`, maxItems)
		return
	}
	var merged []ast.Node
	own := map[string]int{}
	for _, pair := range mapping.Values {
		if pair.Key.IsMergeKey() {
			if several, ok := pair.Value.(*ast.SequenceNode); ok {
				merged = append(merged, several.Values...)
			} else {
				merged = append(merged, pair.Value)
			}
			continue
		}
		key, _ := textOf(pair.Key)
		e := entry{key: key, path: strings.TrimPrefix(path+"."+key, "."), value: pair.Value}
		if first, repeated := own[key]; repeated {
			f.reportLine(lineOf(pair.Key), "%s: already set on line %d: keep one", e.path, first)
			continue
		}
		own[key] = lineOf(pair.Key)
		if !slices.ContainsFunc(*list, func(earlier entry) bool { return earlier.key == key }) {
			f.lines[e.path], *list = own[key], append(*list, e)
		}
	}
	for _, source := range merged {
		if *merges--; *merges < 0 {
			f.report(path, "merges more than %d mappings with <<, or merges itself: write the keys out", maxMerges)
			return
		}
		f.gather(path, f.resolve(source), list, merges)
	}
}
