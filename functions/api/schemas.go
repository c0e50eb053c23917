package api

import (
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// schemaPrefixes stand in for the packages whose types have names too short to stand alone.
var schemaPrefixes = map[string]string{
	"sluice/shared/batch": "Batch", "sluice/shared/batch/results": "Batch",
	"sluice/shared/reconcile": "Reconciliation", "sluice/shared/iso20022": "Bank",
}

func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if _, element, isList := strings.Cut(t.Name(), "List["); isList {
		return "List" + schemaPrefixes[element[:max(0, strings.LastIndex(element, "."))]] + strings.TrimPrefix(name, "List")
	}
	return schemaPrefixes[t.PkgPath()] + name
}
