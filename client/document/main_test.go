package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"testing"
)

func TestTheClientWasGeneratedFromTodaysAPI(t *testing.T) {
	want, err := document()
	if got, readErr := os.ReadFile("../openapi.json"); err != nil || !bytes.Equal(got, want) {
		t.Error("the client is stale: run go generate ./client", err, readErr)
	}
	// The document is written first, so it alone does not prove that the generator ran.
	code, err := os.ReadFile("../client.gen.go")
	code = bytes.ToLower(code)
	for _, id := range regexp.MustCompile(`"operationId": "(.*)"`).FindAllSubmatch(want, -1) {
		if name := bytes.ReplaceAll(id[1], []byte("-"), nil); !bytes.Contains(code, fmt.Appendf(nil, "func parse%sreply(", name)) {
			t.Errorf("the client lacks %s: run go generate ./client (%v)", id[1], err)
		}
	}
}
