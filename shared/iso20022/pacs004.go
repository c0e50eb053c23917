package iso20022

import (
	"cmp"
	"io"
	"time"

	"sluice/shared/iso20022/isoxml"
)

// Return is money coming back after settlement. Its Amount may be less than
// was sent, where banks took charges.
type Return struct {
	ID       string // RtrId or, without one, the message's id
	Original Refs
	Amount   int64
	Currency string
	Reason   string
	Detail   string
}

// WriteReturn writes a pacs.004.001.09 whose message id is the return's.
func WriteReturn(w io.Writer, created time.Time, r Return) error {
	transaction := append([]node{leaf("RtrId", r.ID)}, original(r.Original)...)
	return writeMessage(w, "pacs.004.001.09", "PmtRtr",
		group("GrpHdr", exact("MsgId", r.ID, maxID), creationTime(created), leaf("NbOfTxs", "1"), leaf("SttlmInf/SttlmMtd", "CLRG")),
		group("TxInf", append(transaction,
			amount("RtrdIntrBkSttlmAmt", r.Amount, r.Currency),
			day("IntrBkSttlmDt", created),
			reason("RtrRsnInf", r.Reason, r.Detail),
		)...))
}

// ReadReturns reads a pacs.004. The return of a whole message gives one Return
// whose Original has only a MessageID.
func ReadReturns(r io.Reader) ([]Return, error) {
	return readTransactions(r, "pacs.004", "PmtRtr", "TxInf", func(head heads, tx *isoxml.Element) (back Return, err error) {
		header, group := head["GrpHdr"], head["OrgnlGrpInf"]
		back.ID = cmp.Or(tx.Value("RtrId"), header.Value("MsgId"))
		back.Original = readOriginal(group, tx)
		back.Reason, back.Detail = readReason(cmp.Or(tx.Find("RtrRsnInf"), group.Find("RtrRsnInf")))
		returned := tx.Find("RtrdIntrBkSttlmAmt")
		if tx == nil {
			returned = header.Find("TtlRtrdIntrBkSttlmAmt")
		}
		back.Amount, back.Currency, err = readAmount("RtrdIntrBkSttlmAmt", returned)
		return back, err
	})
}
