package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"sluice/shared/apiclient"
	"sluice/shared/batch"
	"sluice/shared/batch/results"
	"sluice/shared/reconcile/books"
	"sluice/shared/saga"
	"sluice/shared/screening"
)

const (
	csvHeader = "payee_name,iban,amount,currency,reference\n"
	payeeIBAN = "DE89370400440532013000"
)

// CSV is a file of payments of one euro to invented payees.
func CSV(payments int) string {
	var file strings.Builder
	file.WriteString(csvHeader)
	for i := range payments {
		fmt.Fprintf(&file, "Example Bicycles %d,%s,1.00,EUR,Invoice %d\n", i, payeeIBAN, i)
	}
	return file.String()
}

// Counts is a batch's payments by status.
type Counts = map[saga.Status]int

// SendBatch posts a file under a key, with options as in a query string.
func (s *Session) SendBatch(key, options, file string) (view batch.View, err error) {
	err = s.Post(s.Context(), "/v1/batches?"+options, key, strings.NewReader(file), &view)
	return view, err
}

// Batch posts a file that must be accepted, and returns its id.
func (s *Session) Batch(options, file string) string {
	s.Helper()
	view, err := s.SendBatch(Unique("key"), options, file)
	s.Must(err)
	return view.ID
}

// AwaitBatch waits until a batch meets a condition.
func (s *Session) AwaitBatch(id, what string, holds func(*batch.View) bool) (view batch.View) {
	s.Helper()
	s.Eventually(what, func() bool {
		view = batch.View{}
		s.Must(s.Get(s.Context(), apiclient.BatchPath(id), &view))
		return holds(&view)
	})
	return view
}

// BatchEnds waits until a batch is done, and checks its counts.
func (s *Session) BatchEnds(id string, want Counts) batch.View {
	s.Helper()
	view := s.AwaitBatch(id, id+" is done", func(v *batch.View) bool { return v.Done })
	if !maps.Equal(view.ByStatus, want) {
		s.Fatalf("%s ended as %v, want %v", id, view.ByStatus, want)
	}
	return view
}

// Results reads every payment's outcome, in pages of a size.
func (s *Session) Results(id string, pageSize int) []results.Result {
	s.Helper()
	all, err := apiclient.All[results.Result](s.Context(), s.Client, apiclient.BatchPath(id)+"/results", url.Values{"limit": {fmt.Sprint(pageSize)}}, 0)
	s.Must(err)
	return all
}

func (s *Session) report(id, format string, words ...string) {
	s.Helper()
	var text bytes.Buffer
	s.Must(s.Get(s.Context(), apiclient.BatchPath(id)+"/results?format="+format, &text))
	for _, word := range words {
		if !strings.Contains(text.String(), word) {
			s.Errorf("the %s report lacks %q:\n%s", format, word, &text)
		}
	}
}

var _ = add("a file with a faulty payment pays nothing unless the sender says so, and never twice", func(s *Session) {
	account, key := s.Account(1000), Unique("key")
	options := "account=" + account
	file := csvHeader + "=Example Formula," + payeeIBAN + ",1.50,EUR,A\n" +
		"Example Two," + payeeIBAN + ",\"1,000\",EUR,B\n" +
		"Example Three," + payeeIBAN + ",2.00,USD,C\n" +
		"Example Four," + payeeIBAN + ",50.00,EUR,D\n"
	_, err := s.SendBatch(key, options, file)
	s.Refused(err, http.StatusUnprocessableEntity, "line 3", "AM12", "line 4", "AM03", "skip_faulty")
	_, err = s.SendBatch(key, "account=nobody", file)
	s.Refused(err, http.StatusUnprocessableEntity, "no account")

	options += "&skip_faulty=true"
	sent, err := s.SendBatch(key, options, file)
	s.Must(err)
	s.BatchEnds(sent.ID, Counts{saga.Settled: 1, saga.Rejected: 3})
	s.report(sent.ID, results.CSV, "'=Example Formula", "line 3,rejected,AM12", "line 5,rejected,AM04")
	s.report(sent.ID, results.Pain002, "<GrpSts>PART</GrpSts>", "<TxSts>ACSC</TxSts>", "<Cd>AM04</Cd>")
	if all := s.Results(sent.ID, 3); len(all) != 4 || s.Rests(all[0].Transfer, saga.Settled, "").Batch != sent.ID {
		s.Errorf("got %+v", all)
	}

	if again, err := s.SendBatch(key, options, file); err != nil || again.ID != sent.ID || again.Count != 4 {
		s.Errorf("the same request gave %+v, %v", again, err)
	}
	_, err = s.SendBatch(key, options, CSV(1))
	s.Refused(err, http.StatusUnprocessableEntity, "Idempotency-Key")
	_, err = s.SendBatch(key, options+"&allow_duplicate=true", file)
	s.Refused(err, http.StatusUnprocessableEntity, "Idempotency-Key")

	// Only the first payment was paid. The last was rejected, and so is tried again.
	corrected := strings.NewReplacer(`"1,000"`, "1.00", "USD", "EUR").Replace(file)
	_, err = s.SendBatch(Unique("key"), options, corrected)
	s.Refused(err, http.StatusConflict, sent.ID, "1 of 4", "line 2", "skip_duplicates", "allow_duplicate")
	rest := s.Batch(options+"&skip_duplicates=true", corrected)
	s.BatchEnds(rest, Counts{saga.Settled: 2, saga.Rejected: 2})
	s.report(rest, results.CSV, "line 2,rejected,AM05,repeats a payment of batch "+sent.ID, "line 5,rejected,AM04")
	s.Balance(account, 550, 0)

	listed, err := apiclient.All[batch.View](s.Context(), s.Client, "/v1/batches", url.Values{"limit": {"2"}}, 0)
	if err != nil || !slices.ContainsFunc(listed, func(v batch.View) bool { return v.ID == sent.ID && v.Done }) {
		s.Errorf("the list is %+v, %v", listed, err)
	}
	s.Refused(s.Target.Session(s.T, "globex").Get(s.Context(), apiclient.BatchPath(sent.ID), nil), http.StatusNotFound)
})

// NewIBAN invents a German IBAN.
func NewIBAN() string {
	bban := fmt.Sprintf("37040044%010d", rand.Int64N(1e10))
	n, _ := new(big.Int).SetString(bban+"131400", 10)
	return fmt.Sprintf("DE%02d%s", 98-n.Mod(n, big.NewInt(97)).Int64(), bban)
}

func paymentBlock(debtor, day, payee string) string {
	return fmt.Sprintf(`<PmtInf><PmtInfId>%[2]s</PmtInfId><PmtMtd>TRF</PmtMtd><ReqdExctnDt><Dt>%[2]s</Dt></ReqdExctnDt>
<DbtrAcct><Id><IBAN>%[1]s</IBAN></Id></DbtrAcct><CdtTrfTxInf><PmtId><EndToEndId>E-%[2]s</EndToEndId></PmtId>
<Amt><InstdAmt Ccy="EUR">1.00</InstdAmt></Amt><Cdtr><Nm>%[3]s</Nm></Cdtr><CdtrAcct><Id><IBAN>%[4]s</IBAN></Id></CdtrAcct></CdtTrfTxInf></PmtInf>`,
		debtor, day, payee, NewIBAN())
}

var _ = add("an uploaded pain.001 pays from the account with its IBAN, on its days, and the rest can be cancelled", func(s *Session) {
	account, iban := Unique("e2e"), NewIBAN()
	s.Must(s.Post(s.Context(), "/v1/accounts", "", map[string]string{"id": account, "name": "Example Bakery", "currency": "EUR", "iban": iban}, nil))
	s.Must(s.Post(s.Context(), apiclient.AccountPath(account)+"/deposits", Unique("key"), map[string]int{"amount": 1000}, nil))
	file := `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09"><CstmrCdtTrfInitn><GrpHdr><MsgId>M-1</MsgId><NbOfTxs>3</NbOfTxs></GrpHdr>` +
		paymentBlock(iban, "2020-01-02", "Example One") + paymentBlock(iban, time.Now().AddDate(0, 1, 0).Format(time.DateOnly), "Example Two") +
		paymentBlock(iban, "2020-01-03", screening.SandboxListedName) + `</CstmrCdtTrfInitn></Document>`
	_, err := s.SendBatch(Unique("key"), "skip_faulty=true", strings.Replace(file, "<NbOfTxs>3", "<NbOfTxs>4", 1))
	s.Refused(err, http.StatusUnprocessableEntity, "AM18")

	var sent batch.View
	_, err = s.SendFile(s.Context(), apiclient.File{Content: strings.NewReader(file), Size: int64(len(file)), IdempotencyKey: Unique("key"), Upload: true}, &sent)
	s.Must(err)
	s.BatchEnds(sent.ID, Counts{saga.Settled: 1, saga.Scheduled: 1, saga.InReview: 1})
	s.report(sent.ID, results.Pain002, "<OrgnlMsgId>M-1</OrgnlMsgId>", "<OrgnlEndToEndId>E-2020-01-02</OrgnlEndToEndId>", "<TxSts>ACTC</TxSts>")

	s.Must(s.Post(s.Context(), apiclient.BatchPath(sent.ID)+"/cancel", "", nil, nil))
	s.Must(s.Person(1).Decide(s.Results(sent.ID, 10)[2].Transfer, "reject"))
	s.AwaitBatch(sent.ID, "the counts follow", func(v *batch.View) bool {
		return v.Done && maps.Equal(v.ByStatus, Counts{saga.Settled: 1, saga.Cancelled: 1, saga.Rejected: 1})
	})
	s.Balance(account, 900, 0)
})

var _ = add("a statement is matched against the day's bookings", func(s *Session) {
	account := s.Account(1000)
	var ids [3]string
	for i := range ids {
		ids[i] = s.Ends(Request(account, int64(100+i)), saga.Settled, "").ID
	}
	// The statement spans the tenant's day in any time zone.
	day := func(offset int) string { return time.Now().UTC().AddDate(0, 0, offset).Format(time.DateOnly) }
	entry := func(id, amount string, offset int) string {
		return fmt.Sprintf(`<Ntry><Amt Ccy="EUR">%s</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>%s</Dt></BookgDt>
<NtryDtls><TxDtls><Refs><EndToEndId>%s</EndToEndId></Refs></TxDtls></NtryDtls></Ntry>`, amount, day(offset), id)
	}
	statement := `<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt><Id>S-1</Id>` +
		entry(ids[0], "1.00", -1) + entry(ids[1], "9.99", 0) + entry("fee", "0.30", 1) + `</Stmt></BkToCstmrStmt></Document>`
	for _, query := range []string{"", "?account=" + account} {
		var r books.Reconciliation
		s.Eventually("the bookings are listed", func() bool {
			r = books.Reconciliation{}
			s.Must(s.Post(s.Context(), "/v1/reconciliations"+query, "", strings.NewReader(statement), &r))
			missing := 0
			for _, m := range r.MissingFromStatement {
				if m.ID == ids[2] {
					missing++
				}
			}
			return len(r.Matched)+len(r.AmountDiffers)+missing == 3
		})
		if r.Reconciled || r.Matched[0].Books.ID != ids[0] || r.AmountDiffers[0].Books.ID != ids[1] || len(r.MissingFromBooks) != 1 ||
			query != "" && len(r.MissingFromStatement) != 1 {
			s.Errorf("got %+v", r)
		}
	}
	s.Refused(s.Post(s.Context(), "/v1/reconciliations", "", strings.NewReader(CSV(1)), nil), http.StatusUnprocessableEntity, "cannot be read")
})
