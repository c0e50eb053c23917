package iso20022

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

type parsedReport struct {
	Original string `xml:"CstmrPmtStsRpt>OrgnlGrpInfAndSts>OrgnlMsgId"`
	Count    int    `xml:"CstmrPmtStsRpt>OrgnlGrpInfAndSts>OrgnlNbOfTxs"`
	Status   string `xml:"CstmrPmtStsRpt>OrgnlGrpInfAndSts>GrpSts"`
	Blocks   []struct {
		ID    string `xml:"OrgnlPmtInfId"`
		Lines []struct {
			ID     string   `xml:"OrgnlEndToEndId"`
			Status string   `xml:"TxSts"`
			Reason string   `xml:"StsRsnInf>Rsn>Cd"`
			Detail []string `xml:"StsRsnInf>AddtlInf"`
			Amount string   `xml:"OrgnlTxRef>Amt>InstdAmt"`
		} `xml:"TxInfAndSts"`
	} `xml:"CstmrPmtStsRpt>OrgnlPmtInfAndSts"`
}

func writeReport(t *testing.T, report Report, lines ...ReportLine) (parsed parsedReport) {
	t.Helper()
	var out bytes.Buffer
	w := NewReportWriter(&out, report)
	for _, line := range lines {
		must(t, w.Add(line))
	}
	must(t, w.Close())
	must(t, xml.Unmarshal(out.Bytes(), &parsed))
	return parsed
}

func TestReport(t *testing.T) {
	long := strings.Repeat("x", 105)
	got := writeReport(t, Report{ID: "b_1", Created: noon, OriginalID: "M<1>", ByStatus: map[string]int{StatusSettled: 1, StatusRejected: 1, StatusPending: 1}},
		ReportLine{BlockID: "A", EndToEndID: "E-1", TransferID: transferID, Status: StatusCode("settled"), Amount: 150, Currency: "EUR"},
		ReportLine{BlockID: "A", EndToEndID: long, Status: StatusCode("cancelled"), Reason: "CUST", Detail: long + "y"},
		ReportLine{Status: StatusCode("review")})
	want := "{M<1> 3 PART [{A [{E-1 ACSC  [] 1.50} {" + long[:35] + " RJCT CUST [" + long + " y] }]} {NOTPROVIDED [{NOTPROVIDED PDNG  [] }]}]}"
	if fmt.Sprint(got) != want {
		t.Errorf(" got %v\nwant %s", got, want)
	}
}

func TestGroupStatus(t *testing.T) {
	for want, counts := range map[string]map[string]int{
		StatusRejected: nil,
		StatusSettled:  {StatusSettled: 2, StatusRejected: 0},
		StatusPending:  {StatusSettled: 2, StatusValidated: 1},
	} {
		if got := writeReport(t, Report{ByStatus: counts}).Status; got != want {
			t.Errorf("%v is %s; want %s", counts, got, want)
		}
	}
}

func TestReportPassesOnWriteErrors(t *testing.T) {
	r, w := io.Pipe()
	must(t, r.Close())
	if err := NewReportWriter(w, Report{}).Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}
