package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"sluice/tests/harness"
)

func TestAFileThatIsTooMuchForOneRequestIsUploaded(t *testing.T) {
	const file = "payee_name,iban,amount,currency\nAda Quill,DE89370400440532013000,1.00,EUR\n"
	uploaded := make(chan string, 1)
	var stage *httptest.Server
	stage = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short read fails the comparison
		switch {
		case r.URL.Path == "/v1/uploads":
			fmt.Fprintf(w, `{"id": "u1", "url": "%s/bucket"}`, stage.URL)
		case r.URL.Path == "/bucket":
			uploaded <- string(body)
		case r.URL.Query().Get("upload") == "u1":
			fmt.Fprint(w, `{"id": "ba_uploaded", "state": "accepted", "done": true}`)
		default:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
	}))
	stage.Start()
	defer stage.Close()
	path := filepath.Join(t.TempDir(), "payments.csv")
	harness.Must(t, os.WriteFile(path, []byte(file), 0o600))
	says(t, []string{"batch", "send", path, "--url", stage.URL, "--key", "any"}, "ba_uploaded")
	if len(uploaded) == 0 || <-uploaded != file {
		t.Error("the file was not uploaded whole")
	}
}
