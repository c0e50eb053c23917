// Command document writes the API's OpenAPI document to openapi.json, in version 3.0, which more generators read.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"sluice/functions/api"
	"sluice/shared/port"
	"sluice/shared/store"
)

func document() ([]byte, error) {
	reply := httptest.NewRecorder()
	api.New(store.New(port.Platform{})).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi-3.0.json", nil))
	var indented bytes.Buffer
	err := json.Indent(&indented, reply.Body.Bytes(), "", " ")
	return append(indented.Bytes(), '\n'), err
}

func main() {
	text, err := document()
	if err == nil {
		err = os.WriteFile("openapi.json", text, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}
