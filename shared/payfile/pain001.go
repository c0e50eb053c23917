package payfile

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"sluice/shared/iso20022/isoxml"
)

// The second root is that of the Italian CBI variant.
var pain001Roots = []string{"CstmrCdtTrfInitn", "CBIPaymentRequest"}

func readPain001(r io.Reader, t *tally) error {
	return isoxml.Messages(r, "pain.001", pain001Roots, func(s *isoxml.Scanner, version string) error {
		t.summary.Version = cmp.Or(t.summary.Version, version)
		var header *isoxml.Element
		var actual control
		err := s.Children(func(name string) (err error) {
			switch {
			case name == "GrpHdr" && header == nil:
				header, err = s.Element()
				t.summary.MessageID = cmp.Or(t.summary.MessageID, fmt.Sprintf("%.*s", maxID, header.Value("MsgId")))
			case name == "PmtInf":
				err = readBlock(s, t, &actual)
			case name == "GrpHdr", name == "CdtTrfTxInf":
				err = s.Errorf("%s is out of place", name)
			}
			return err
		})
		if err != nil {
			return err
		}
		if header.Find("NbOfTxs") == nil {
			t.refusef(CodeCount, "GrpHdr", "the group header does not declare NbOfTxs")
		}
		actual.check(t, "GrpHdr", header.Find("NbOfTxs"), header.Find("CtrlSum"))
		return nil
	})
}

// readBlock reads one PmtInf, whose terms apply to the transactions in it.
func readBlock(s *isoxml.Scanner, t *tally, message *control) error {
	terms := map[string]*isoxml.Element{}
	var shared *block
	var actual control
	err := s.Children(func(name string) (err error) {
		switch name {
		case "PmtInfId", "PmtMtd", "PmtTpInf", "ReqdExctnDt", "DbtrAcct", "ChrgsAcct", "NbOfTxs", "CtrlSum":
			if shared != nil || terms[name] != nil {
				return s.Errorf("%s must come once, before the transactions of its PmtInf", name)
			}
			terms[name], err = s.Element()
		case "PmtInf":
			return s.Errorf("PmtInf is out of place")
		case "CdtTrfTxInf":
			if shared == nil {
				shared = newBlock(terms)
			}
			transaction, err := s.Element()
			if err != nil {
				return err
			}
			amount := instructedAmount(transaction).Value()
			actual.add(amount)
			message.add(amount)
			p := shared.payment(transaction)
			return t.add(&p)
		}
		return err
	})
	if err == nil {
		actual.check(t, fmt.Sprintf("PmtInf %.35s", terms["PmtInfId"].Value()), terms["NbOfTxs"], terms["CtrlSum"])
	}
	return err
}

// control is a count and a control sum, which adds amounts as written,
// whatever their currencies.
type control struct {
	count int
	sum   apd.Decimal
}

func (c *control) add(amount string) {
	c.count++
	var d apd.Decimal
	if setDecimal(&d, amount) {
		_, _ = apd.BaseContext.Add(&c.sum, &c.sum, &d) // exact, and setDecimal bounds the exponent
	}
}

func (c *control) sumIs(amount string) bool {
	var d apd.Decimal
	return setDecimal(&d, amount) && d.Cmp(&c.sum) == 0
}

func (c *control) check(t *tally, where string, count, sum *isoxml.Element) {
	if declared, err := strconv.Atoi(count.Value()); count != nil && (err != nil || declared != c.count) {
		t.refusef(CodeCount, where, "NbOfTxs is %s, but there are %d transactions", quoted(count.Text), c.count)
	}
	if sum != nil && !c.sumIs(sum.Text) {
		t.refusef(CodeSum, where, "CtrlSum is %s, but the amounts add up to %s", quoted(sum.Text), c.sum.Text('f'))
	}
}

func setDecimal(d *apd.Decimal, written string) bool {
	if len(written) > 64 || strings.Trim(written, "+-.0123456789") != "" {
		return false
	}
	_, _, err := d.SetString(written)
	return err == nil
}
