//go:build localstack

package localstack

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const listListeners = `
import json, sys, psutil
root = psutil.Process(int(sys.argv[1]))
print(json.dumps([
    {"program": p.name(), "host": c.laddr.ip, "port": c.laddr.port}
    for p in [root, *root.children(recursive=True)] for c in p.net_connections("inet") if not c.raddr
]))`

type listener struct {
	Program, Host string
	Port          int
}

func TestListensOnLoopbackOnlyAndStopsCleanly(t *testing.T) {
	t.Setenv(EnvURL, "")
	in, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = in.Stop() })
	wakeKinesis(t, in)

	out, err := exec.Command(filepath.Join(in.project.tools, "python/bin/python"), "-c", listListeners, strconv.Itoa(in.process.Pid)).Output()
	var listeners []listener
	if err := errors.Join(err, json.Unmarshal(out, &listeners)); err != nil {
		t.Fatal(err)
	}
	if len(listeners) < 3 {
		t.Errorf("want the gateway's port and kinesis-local's two, got %v", listeners)
	}
	for _, l := range listeners {
		if l.Host != "127.0.0.1" {
			t.Errorf("%s listens on %s:%d", l.Program, l.Host, l.Port)
		}
	}

	t.Setenv(EnvURL, in.URL)
	guest, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(guest.Stop(), in.healthy(t.Context())); err != nil {
		t.Fatalf("a guest's Stop must leave the instance running: %v", err)
	}

	began := time.Now()
	if err := in.Stop(); err != nil {
		t.Fatal(err)
	}
	if time.Since(began) >= stopTimeout {
		t.Error("it outlived its standard input, so it would outlive a killed parent")
	}
	if _, err := os.Stat(in.Dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("its folder remains: %v", err)
	}
}

// wakeKinesis makes the call on which LocalStack starts kinesis-local.
func wakeKinesis(t *testing.T, in *Instance) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, in.URL, strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "Kinesis_20131202.ListStreams")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Fatalf("ListStreams: %s\n%s", reply.Status, in.Logs())
	}
}
