package iso20022

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Report is the head of a status report on a payment file.
type Report struct {
	ID      string
	Created time.Time
	// The file's MsgId and version, such as pain.001.001.09, if it had them.
	OriginalID      string
	OriginalVersion string
	// ByStatus counts all the file's payments by status code. It decides the
	// group's status; with no counts, the file as a whole was rejected.
	ByStatus map[string]int
	// Reason and Detail concern the whole file.
	Reason, Detail string
}

// ReportLine is the status of one payment of a file.
type ReportLine struct {
	BlockID, InstructionID, EndToEndID string // as in the file
	TransferID                         string // empty if the payment never became a transfer
	Status                             string // see StatusCode
	Reason, Detail                     string
	Amount                             int64
	Currency                           string // empty leaves the amount out
}

// StatusCode gives the pain.002 code for a transfer's status. CANC is kept for
// APIs, so a cancelled transfer is RJCT and its reason tells why.
func StatusCode(status string) string {
	switch status {
	case "settled":
		return StatusSettled
	case "rejected", "blocked", "cancelled", "returned":
		return StatusRejected
	case "scheduled":
		return StatusValidated
	}
	return StatusPending
}

// ReportWriter streams a pain.002.001.10. Ids are cut to 35 characters.
type ReportWriter struct {
	document *document
	block    string
}

// NewReportWriter starts a report. Errors surface in Add and Close.
func NewReportWriter(w io.Writer, r Report) *ReportWriter {
	var total int
	var codes []string
	var counts []node
	for _, code := range slices.Sorted(maps.Keys(r.ByStatus)) {
		if n := r.ByStatus[code]; n > 0 {
			total, codes = total+n, append(codes, code)
			counts = append(counts, group("NbOfTxsPerSts", leaf("DtldNbOfTxs", strconv.Itoa(n)), exact("DtldSts", code, len(StatusSettled))))
		}
	}
	var declared node
	if total > 0 {
		declared = leaf("OrgnlNbOfTxs", strconv.Itoa(total))
	}
	d := newDocument(w, "pain.002.001.10", "CstmrPmtStsRpt")
	d.write(
		group("GrpHdr", requiredID("MsgId", r.ID), creationTime(r.Created)),
		group("OrgnlGrpInfAndSts", append([]node{
			requiredID("OrgnlMsgId", r.OriginalID), requiredID("OrgnlMsgNmId", r.OriginalVersion), declared,
			leaf("GrpSts", groupStatus(codes)), reason("StsRsnInf", r.Reason, r.Detail),
		}, counts...)...))
	return &ReportWriter{document: d}
}

func groupStatus(codes []string) string {
	switch {
	case len(codes) == 0:
		return StatusRejected
	case len(codes) == 1:
		return codes[0]
	case slices.Contains(codes, StatusRejected):
		return StatusPartial
	}
	return StatusPending
}

func requiredID(path, id string) node {
	return leaf(path, cmp.Or(prose(path, id, maxID).text, notProvided))
}

// Add writes one payment's status. Give them in file order, which keeps each block together.
func (w *ReportWriter) Add(line ReportLine) error {
	const insideRoot = 2
	d := w.document
	if block := requiredID("OrgnlPmtInfId", line.BlockID); block.text != w.block {
		w.block = block.text
		d.closeTo(insideRoot)
		d.open("OrgnlPmtInfAndSts")
		d.write(block)
	}
	var uetr, instructed node
	if line.TransferID != "" {
		uetr = leaf("OrgnlUETR", UETR(line.TransferID))
	}
	if line.Currency != "" {
		instructed = group("OrgnlTxRef/Amt", amount("InstdAmt", line.Amount, line.Currency))
	}
	d.write(group("TxInfAndSts",
		prose("OrgnlInstrId", line.InstructionID, maxID), requiredID("OrgnlEndToEndId", line.EndToEndID), uetr,
		exact("TxSts", line.Status, len(StatusSettled)), reason("StsRsnInf", line.Reason, line.Detail),
		prose("AcctSvcrRef", line.TransferID, maxID), instructed))
	return d.err
}

// Close ends the report and flushes it. It does not close the underlying writer.
func (w *ReportWriter) Close() error { return w.document.close() }
