package local

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/shared/batch/inbound"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// uploads gives a folder what S3 has: an address to PUT to.
type uploads struct {
	port.Blobs
	url string
}

func (u *uploads) UploadURL(_ context.Context, name string, _ int64, _ time.Duration) (string, error) {
	return u.url + "/" + name, nil
}

func (u *uploads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, err := io.ReadAll(r.Body)
	content = bytes.ReplaceAll(content, []byte("Damaged"), []byte("Dxmaged"))
	if err != nil || u.Put(r.Context(), r.URL.Path[1:], bytes.NewReader(content)) != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func TestTheWorkerChecksAnUpload(t *testing.T) {
	t.Parallel()
	server := harness.Start(t, harness.Options(t))
	files := &uploads{Blobs: server.Store.Files}
	bucket := httptest.NewServer(files)
	defer bucket.Close()
	files.url, server.Store.Files = bucket.URL, files
	s := server.Session(t, "acme")
	account := s.Account(1000)
	options := url.Values{"account": {account}, "initiator": {"ada"}}
	send := func(key, file string) (view batch.View, err error) {
		_, err = s.SendFile(t.Context(), apiclient.File{
			Content: strings.NewReader(file), Size: int64(len(file)), IdempotencyKey: key, Upload: true, Options: options,
		}, &view)
		return view, err
	}
	refused := func(key, file, why string) {
		t.Helper()
		sent, err := send(key, file)
		s.Must(err)
		if view := s.BatchEnds(sent.ID, nil); sent.State != batch.Checking || view.State != batch.Refused || !strings.Contains(view.Refusal.Detail, why) {
			t.Errorf("%+v became %+v (%v), want a refusal with %q", sent, view, view.Refusal, why)
		}
	}
	refused("a", e2e.CSV(2)+"Example Three,DE00,1.00,EUR,\n", "1 of 3")
	refused("a", strings.Replace(e2e.CSV(2), "Invoice", "Damaged", 1), "sha256")

	sent, err := send("a", e2e.CSV(2))
	s.Must(err)
	s.BatchEnds(sent.ID, e2e.Counts{saga.Settled: 2})
	if paid := s.Rests(s.Results(sent.ID, 1)[1].Transfer, saga.Settled, ""); paid.Initiator != "ada" || paid.Channel != "file" {
		t.Errorf("got %+v", paid)
	}
	if again, err := send("a", e2e.CSV(2)); err != nil || again.ID != sent.ID || !again.Done {
		t.Errorf("the same request gave %+v, %v", again, err)
	}
	refused("b", e2e.CSV(3), sent.ID)
	options.Set("skip_duplicates", "true")
	rest, err := send("b", e2e.CSV(3))
	s.Must(err)
	s.BatchEnds(rest.ID, e2e.Counts{saga.Settled: 1, saga.Rejected: 2})
	s.Eventually("the uploads are deleted", func() bool {
		left, err := files.List(t.Context(), inbound.Prefix, "", 10)
		return err == nil && len(left) == 0
	})
	_, err = send("a", e2e.CSV(3))
	s.Refused(err, http.StatusUnprocessableEntity, "Idempotency-Key")
	options.Set("allow_duplicate", "true")
	_, err = send("c", e2e.CSV(3))
	s.Refused(err, http.StatusUnprocessableEntity, "not both")
	s.Balance(account, 700, 0)
}
