package iso20022

import (
	"cmp"
	"errors"
	"io"
	"time"

	"sluice/shared/iso20022/isoxml"
)

// Status is a bank's word on one transfer.
type Status struct {
	Original  Refs
	Code      string // such as StatusSettled
	Reason    string
	Detail    string
	Reference string // the bank's own, which its statement will quote
}

// Settled reports that the money has moved. Codes that only accept a transfer
// (ACTC, ACCP, ACSP, ACWP) are neither settled nor rejected: ask again.
func (s Status) Settled() bool { return s.Code == StatusSettled || s.Code == StatusCredited }

// Rejected reports that the money will not move.
func (s Status) Rejected() bool { return s.Code == StatusRejected || s.Code == StatusCancelled }

// WriteStatus writes a pacs.002.001.10.
func WriteStatus(w io.Writer, messageID string, created time.Time, s Status) error {
	return writeMessage(w, "pacs.002.001.10", "FIToFIPmtStsRpt",
		group("GrpHdr", exact("MsgId", messageID, maxID), creationTime(created)),
		group("TxInfAndSts", append(original(s.Original),
			exact("TxSts", s.Code, len(StatusSettled)),
			reason("StsRsnInf", s.Reason, s.Detail),
			prose("AcctSvcrRef", s.Reference, maxID),
		)...))
}

// ReadStatuses reads a pacs.002. A transaction without a status takes its
// group's; a report on the group alone gives one Status with only a MessageID.
func ReadStatuses(r io.Reader) ([]Status, error) {
	return readTransactions(r, "pacs.002", "FIToFIPmtStsRpt", "TxInfAndSts", func(head heads, tx *isoxml.Element) (Status, error) {
		group := head["OrgnlGrpInfAndSts"]
		s := Status{
			Original:  readOriginal(group, tx),
			Code:      tx.Value("TxSts"),
			Reference: cmp.Or(tx.Value("AcctSvcrRef"), tx.Value("ClrSysRef")),
		}
		why := tx.Find("StsRsnInf")
		if groupCode := group.Value("GrpSts"); s.Code == "" || s.Code == groupCode {
			s.Code, why = groupCode, cmp.Or(why, group.Find("StsRsnInf"))
		}
		s.Reason, s.Detail = readReason(why)
		if s.Code == "" || tx.Repeats("TxSts") {
			return s, errors.New("there must be one TxSts or a GrpSts")
		}
		return s, nil
	})
}
