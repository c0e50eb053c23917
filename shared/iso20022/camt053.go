package iso20022

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sluice/shared/iso20022/isoxml"
)

// maxStatementItems bounds a statement file's entries and transaction details, together.
const maxStatementItems = 4_000_000

// Direction is a movement's side, as the account's owner sees it.
type Direction string

// The two directions.
const (
	Debit  Direction = "debit"  // money out
	Credit Direction = "credit" // money in
)

// Signed is the movement's effect on the balance.
func (d Direction) Signed(amount int64) int64 {
	if d == Debit {
		return -amount
	}
	return amount
}

// Statement is what a camt.053 says of one account, apart from its entries.
type Statement struct {
	ID      string `json:"id"`
	Account string `json:"account"`
	// From and To are the days it covers: its stated period, its closing day
	// and the day of every booked entry.
	From    string   `json:"from"`
	To      string   `json:"to"`
	Opening *Balance `json:"opening,omitempty"`
	Closing *Balance `json:"closing,omitempty"`
	Entries int      `json:"entries"`
	// Unexplained is the change between the balances that the booked entries do
	// not account for. Unless it is zero, an entry may be missing.
	Unexplained int64 `json:"unexplained"`
}

// Balance is a booked balance; an overdraft is negative.
type Balance struct {
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// Entry is one booking on the account. A batched one has several Details.
type Entry struct {
	Line      int // in the file
	Account   string
	Amount    int64
	Currency  string
	Direction Direction
	Booked    bool // not pending, future or for information
	Reversal  bool // undoes an earlier entry, or brings a payment back
	Day       string
	// BankRefs are the ids that the bank gave the entry.
	BankRefs []string
	Details  []Detail
}

// Detail is one transaction within an entry.
type Detail struct {
	Refs       Refs
	BankRefs   []string
	Remittance []string
	// Amount is in the entry's currency, and zero if the bank states none in it.
	Amount       int64
	Direction    Direction // empty if not stated
	Returned     bool
	ReturnReason string
}

// ReadStatements streams a camt.053, calling each for every entry in order. It
// holds one entry at a time. The entries are not to be trusted if it fails.
func ReadStatements(r io.Reader, each func(Entry) error) ([]Statement, error) {
	reader := statementReader{each: each}
	var statements []Statement
	err := isoxml.Messages(r, "camt.053", []string{"BkToCstmrStmt"}, func(s *isoxml.Scanner, _ string) error {
		reader.Scanner = s
		return s.Children(func(name string) error {
			if name != "Stmt" {
				return nil
			}
			if len(statements) == maxTransactions {
				return s.Errorf("there are more than %d statements", maxTransactions)
			}
			statement, err := reader.statement()
			statements = append(statements, statement)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return statements, nil
}

type statementReader struct {
	*isoxml.Scanner
	each  func(Entry) error
	items int
}

func (r *statementReader) count() error {
	if r.items++; r.items > maxStatementItems {
		return r.Errorf("there are more than %d entries and details", maxStatementItems)
	}
	return nil
}

func (r *statementReader) statement() (Statement, error) {
	var st Statement
	var closingDay string
	var net int64
	err := r.Children(func(name string) error {
		if name == "Ntry" {
			entry, err := r.entry(st.Account, cmp.Or(closingDay, st.To))
			if err != nil {
				return err
			}
			st.Entries++
			if entry.Booked {
				st.cover(entry.Day)
				if st.Closing != nil && entry.Currency == st.Closing.Currency {
					net += entry.Direction.Signed(entry.Amount)
				}
			}
			return r.each(entry)
		}
		e, err := r.Element()
		if err != nil {
			return err
		}
		switch name {
		case "Id":
			st.ID = e.Text
		case "Acct":
			st.Account = cmp.Or(e.Value("Id", "IBAN"), e.Value("Id", "Othr", "Id"))
		case "FrToDt":
			st.cover(e.Find("FrDtTm").Day())
			st.cover(e.Find("ToDtTm").Day())
		case "Bal":
			switch choice(e.Find("Tp", "CdOrPrtry")) {
			case "OPBD", "PRCD":
				st.Opening, err = readBalance(e)
			case "CLBD":
				st.Closing, err = readBalance(e)
				closingDay = e.Find("Dt").Day()
			}
		}
		if err != nil {
			return r.Errorf("%v", err)
		}
		return nil
	})
	st.cover(closingDay)
	if st.Opening != nil && st.Closing != nil && st.Opening.Currency == st.Closing.Currency {
		st.Unexplained = st.Closing.Amount - st.Opening.Amount - net
	}
	return st, err
}

func (st *Statement) cover(day string) {
	if isDay(day) {
		st.From, st.To = min(cmp.Or(st.From, day), day), max(st.To, day)
	}
}

func isDay(written string) bool {
	_, err := time.Parse(time.DateOnly, written)
	return err == nil
}

func readBalance(e *isoxml.Element) (*Balance, error) {
	minor, currency, err := readAmount("Amt", e.Find("Amt"))
	return &Balance{directions[e.Value("CdtDbtInd")].Signed(minor), currency}, err
}

var directions = map[string]Direction{"DBIT": Debit, "CRDT": Credit}

var entryFields = []string{"NtryRef", "Amt", "CdtDbtInd", "RvslInd", "Sts", "BookgDt", "ValDt", "AcctSvcrRef", "BkTxCd"}

func (r *statementReader) entry(account, statementDay string) (Entry, error) {
	entry := Entry{Account: account, Line: r.Line()}
	fields := heads{}
	err := r.Children(func(name string) (err error) {
		if name == "NtryDtls" {
			return r.details(&entry, fields["Amt"])
		}
		if slices.Contains(entryFields, name) {
			fields[name], err = r.Element()
		}
		return err
	})
	if err = cmp.Or(err, r.count()); err != nil {
		return entry, err
	}
	if err := entry.fill(fields, statementDay); err != nil {
		return entry, &isoxml.Error{Line: entry.Line, Detail: "Ntry: " + err.Error()}
	}
	return entry, nil
}

func (e *Entry) fill(fields heads, statementDay string) (err error) {
	if e.Amount, e.Currency, err = readAmount("Amt", fields["Amt"]); err != nil {
		return err
	}
	if e.Direction = directions[fields["CdtDbtInd"].Value()]; e.Direction == "" {
		return errors.New("CdtDbtInd is neither DBIT nor CRDT")
	}
	e.Booked = !slices.Contains([]string{"PDNG", "FUTR", "INFO"}, choice(fields["Sts"]))
	reversal := fields["RvslInd"].Value()
	e.Reversal = strings.EqualFold(reversal, "true") || reversal == "1" || fields["BkTxCd"].Value("Domn", "Fmly", "SubFmlyCd") == "RRTN"
	e.BankRefs = nonEmpty(fields["AcctSvcrRef"].Value())
	if e.Day = cmp.Or(fields["BookgDt"].Day(), fields["ValDt"].Day(), statementDay); !isDay(e.Day) && e.Booked {
		return fmt.Errorf("the booking date %.40q is not a date", e.Day)
	}
	return nil
}

func (r *statementReader) details(entry *Entry, entryAmount *isoxml.Element) error {
	return r.Children(func(name string) error {
		if name != "TxDtls" {
			return nil
		}
		tx, err := r.Element()
		if err = cmp.Or(err, r.count()); err != nil {
			return err
		}
		ids := tx.Find("Refs")
		detail := Detail{
			Refs:       readRefs(provided(ids.Value("MsgId")), ids),
			BankRefs:   nonEmpty(ids.Value("AcctSvcrRef"), ids.Value("ClrSysRef"), ids.Value("AcctSvcrTxId")),
			Remittance: Remittance(tx.Find("RmtInf")),
			Direction:  directions[tx.Value("CdtDbtInd")],
			Returned:   tx.Find("RtrInf") != nil,
		}
		detail.ReturnReason, _ = readReason(tx.Find("RtrInf"))
		for _, stated := range []*isoxml.Element{
			tx.Find("Amt"), tx.Find("AmtDtls", "TxAmt", "Amt"), tx.Find("AmtDtls", "CntrValAmt", "Amt"), tx.Find("AmtDtls", "InstdAmt", "Amt"),
		} {
			if stated != nil && entryAmount != nil && stated.Currency == entryAmount.Currency {
				if detail.Amount, _, err = readAmount("Amt", stated); err != nil {
					return r.Errorf("TxDtls: %v", err)
				}
				break
			}
		}
		entry.Details = append(entry.Details, detail)
		return nil
	})
}

func nonEmpty(ids ...string) []string {
	var kept []string
	for _, id := range ids {
		if provided(id) != "" {
			kept = append(kept, id)
		}
	}
	return kept
}
