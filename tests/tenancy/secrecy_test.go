package tenancy

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/functions/notifier"
	"sluice/functions/orchestrator"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/archive"
	"sluice/shared/ledger"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/screening"
	"sluice/shared/store"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// Invented personal data, each piece of which occurs nowhere else.
const (
	holderName, holderIBAN = "Quillon Varnstead", "FR1420041010050500013M02606"
	payeeName, payeeIBAN   = "Zephyrine Oakhallow", "GB29NWBK60161331926819"
	filedName, filedIBAN   = "Thessaly Brightwater", "NL91ABNA0417164300"
	reference, initiator   = "maintenance for Wrenna", "ysolde.marrowby"
	metadata, note         = "ward-seventeen", "Spoke to her brother Osric"
	gatewayWords           = "no account for " + payeeName
	accountNumber          = "7731904428"
	gatewayProof           = "the-gateway-invented-word"
)

// variedTraffic takes personal data down every path, and returns the secrets that were issued on the way.
func variedTraffic(s *e2e.Session) (secrets []string) {
	const account = "customer-1"
	post[api.Account](s, "/v1/accounts", api.NewAccount{ID: account, Name: holderName, IBAN: holderIBAN, Currency: "EUR",
		AccountRules: api.AccountRules{Mandates: []ledger.Mandate{{Initiator: initiator}}}})
	post[api.Movement](s, apiclient.AccountPath(account)+"/deposits", api.NewMovement{Amount: 10_000})
	hook := s.Hook(account, func(earlier []e2e.Received) int { return []int{http.StatusOK, http.StatusBadGateway}[len(earlier)%2] })
	putSecret(s, "gateway-token", gatewayProof)
	minted := mint(s, "A Service", access.Payments)

	request := func(amount int64, changes ...func(*payment.Request)) payment.Request {
		return e2e.Request(account, amount, append([]func(*payment.Request){func(r *payment.Request) {
			r.Details = payment.Details{Payee: payment.Payee{Name: payeeName, IBAN: payeeIBAN}, Reference: reference, Initiator: initiator,
				Metadata: map[string]string{"room": metadata}}
		}}, changes...)...)
	}
	minted.Ends(request(1), saga.Settled, "")
	s.Ends(request(1e9), saga.Rejected, saga.CodeNoFunds)
	refused, err := s.Pay(s.Context(), request(refusedAmount))
	s.Must(err)
	if refused.Status != saga.Rejected {
		s.Fatalf("the gateway's refusal left %+v", refused)
	}
	s.Ends(request(1, func(r *payment.Request) { r.Initiator = payeeName }), saga.Rejected, saga.CodeNotEntitled)
	s.Ends(request(1, e2e.NextWeek), saga.Scheduled, "")
	reviewed := s.Ends(request(1, func(r *payment.Request) {
		r.Payee = payment.Payee{Name: screening.SandboxListedName, BankCode: "021000021", AccountNumber: accountNumber}
	}), saga.InReview, saga.CodeSanctions)
	for person := 1; person <= 2; person++ {
		s.Must(s.Person(person).Act(reviewed.ID, "review", api.Decision{Decision: "approve", Note: note}))
	}
	s.Rests(reviewed.ID, saga.Settled, "")
	s.Must(s.Act(reviewed.ID, "return", map[string]string{"reason": "AC04", "note": note}))

	batch := sendFile(s, account+"&initiator="+initiator, filedName+","+filedIBAN+",1.00,EUR,"+reference)
	s.Eventually("the file is paid", func() bool { return get[struct{ Done bool }](s, "/v1/batches/"+batch).Done })
	s.Refused(try(s, "/v1/transfers", request(1, func(r *payment.Request) { r.Payee.IBAN += "0" })), http.StatusUnprocessableEntity)
	s.Refused(try(s, "/v1/accounts/"+payeeIBAN+"/close", nil), http.StatusNotFound)
	list[payment.Transfer](s, "/v1/transfers")
	hook.Await(s, 5)
	return append([]string{minted.Key, hook.Secret, s.Credentials.Operator}, s.Credentials.Tenants["acme"]...)
}

const refusedAmount = 13

// keepingQueues keeps what is sent to it.
type keepingQueues struct {
	port.Queues
	mu   sync.Mutex
	sent []port.Message
}

func (q *keepingQueues) Send(_ context.Context, messages ...port.Message) []error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sent = append(q.sent, messages...)
	return make([]error, len(messages))
}

func TestNothingPersonalIsStoredOrLoggedInTheClear(t *testing.T) {
	t.Parallel()
	gateway := harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var order payment.Order
		peek(r, &order)
		if order.Amount == refusedAmount {
			fmt.Fprintf(w, `{"status": "rejected", "reason": %q}`, gatewayWords)
			return
		}
		next.ServeHTTP(w, r)
	})
	options, log := watched(t, sandbox("acme", `gateway: {url: "`+gateway.URL+`", auth: {bearer: gateway-token}}`))
	running := harness.Start(t, options)
	secrets := variedTraffic(running.Session(t, "acme"))
	tenants := running.Store.Tenants
	running.Stop(t)

	places := map[string][]byte{"the server's log": []byte(log.String())}
	readFolder(t, options.Dir, places)
	onStorage(t, options.Dir, func(s *store.Store) {
		for name, table := range map[string]port.Table{"the table": s.Table, "the key table": s.Keys} {
			harness.Must(t, table.Scan(t.Context(), func(items []port.Item) error {
				for _, item := range items {
					places[name] = fmt.Appendf(places[name], "%s %s %s\n", item.Key, item.Listing, item.Value)
				}
				return nil
			}))
		}
		// Most messages never reach the disk, so the whole log is dispatched again to see them.
		queues := &keepingQueues{}
		s.Queues, s.Tenants = queues, tenants
		records := archivedRecords(t, s)
		for _, consumer := range []port.StreamHandler{orchestrator.New(s), notifier.New(s)} {
			_, err := consumer(t.Context(), records)
			harness.Must(t, err)
		}
		places["the log"] = bytes.Join(records, nil)
		for _, m := range queues.sent {
			places["the queues"] = fmt.Appendf(places["the queues"], "%s %s %s\n", m.Group, m.DedupID, m.Body)
		}
	})
	for _, name := range []string{"the table", "the key table", "the log", "the queues"} {
		if !bytes.Contains(places[name], []byte("customer-1")) {
			t.Errorf("the search cannot see the account's id in %s, where it is in the clear", name)
		}
	}
	for _, secret := range append(secrets, holderName, holderIBAN, payeeName, payeeIBAN, filedName, filedIBAN, reference, initiator,
		metadata, note, accountNumber, gatewayProof, screening.SandboxListedName) {
		for name, content := range places {
			for _, form := range []string{secret, strings.ToUpper(secret), strings.ToLower(secret), base64.RawStdEncoding.EncodeToString([]byte(secret[:len(secret)/3*3]))} {
				if bytes.Contains(content, []byte(form)) {
					t.Errorf("%q is in %s", form, name)
				}
			}
		}
	}
}

func peek(r *http.Request, into any) {
	body, _ := io.ReadAll(r.Body) // a short body is refused further on
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, into)
}

func archivedRecords(t *testing.T, s *store.Store) (records [][]byte) {
	names, err := s.Archive.List(t.Context(), archive.Prefix, "", 1000)
	harness.Must(t, err)
	for _, name := range names {
		some, err := archive.Read(t.Context(), s.Archive, name)
		harness.Must(t, err)
		records = append(records, some...)
	}
	return records
}

// readFolder reads every file of a data folder, with its name, and decompressed too if it is zstd.
func readFolder(t *testing.T, dir string, places map[string][]byte) {
	decoder, err := zstd.NewReader(nil)
	harness.Must(t, err)
	defer decoder.Close()
	files := os.DirFS(dir)
	harness.Must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Base(name) == server.CredentialsFile { // which is there to hand keys over
			return err
		}
		data, err := fs.ReadFile(files, name)
		plain, _ := decoder.DecodeAll(data, nil) // empty for any other file
		places[name] = bytes.Join([][]byte{[]byte(name), data, plain}, nil)
		return err
	}))
}
