package payfile

import (
	"fmt"
	"strconv"
)

// Problem codes are ISO 20022 status reasons, so they go into a pain.002 as they are.
const (
	CodeFormat        = "FF01" // unreadable, cut short, empty or past a limit
	CodeCount         = "AM18" // a declared count is wrong
	CodeSum           = "AM10" // a declared sum or hash is wrong
	CodeUnsupported   = "AG03" // a debit, a cheque, or a currency conversion
	CodeZeroAmount    = "AM01"
	CodeAmount        = "AM12"
	CodeCurrency      = "AM11"
	CodeOtherCurrency = "AM03" // not the paying account's
	CodeDuplicate     = "AM05" // an earlier batch has the payment
	CodeDebtorAccount = "AC02"
	CodePayeeAccount  = "AC03"
	CodePayeeBank     = "RC01"
	CodePayeeName     = "BE22"
	CodeCountry       = "BE11"
	CodeDate          = "DT01"
	CodeContent       = "CH16" // another field is too long or not usable
)

const (
	wholeFile   = "file"
	onlyCredits = "only credit transfers can be sent"
)

// Problem is one fault of a file or of a payment in it.
type Problem struct {
	Code   string `json:"code"`
	Where  string `json:"where"`
	Detail string `json:"detail"`
	// WholeFile is set when no payment in the file can be trusted.
	WholeFile bool `json:"whole_file,omitempty"`
}

func (p Problem) String() string { return fmt.Sprintf("%s: %s (%s)", p.Where, p.Detail, p.Code) }

func atLine(line int) string { return "line " + strconv.Itoa(line) }

// quoted shows a value from the file, short and with control characters escaped.
func quoted(value string) string { return fmt.Sprintf("%.40q", value) }
