package reconcile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sluice/shared/iso20022"
)

// Line is one transaction on the statement: an entry, or a part of a batched one.
type Line struct {
	FileLine      int                `json:"file_line"` // of its entry
	EndToEndID    string             `json:"end_to_end_id,omitempty"`
	BankReference string             `json:"bank_reference,omitempty"`
	Text          string             `json:"text,omitempty"`
	Amount        int64              `json:"amount"`
	Currency      string             `json:"currency"`
	Direction     iso20022.Direction `json:"direction"`
	Day           string             `json:"day"`
	Reversal      bool               `json:"reversal,omitempty"` // or a return
	ReturnReason  string             `json:"return_reason,omitempty"`
	Note          string             `json:"note,omitempty"`

	entry      int
	booked     bool
	unstated   bool     // a part of a batch with no amount of its own
	ids        []string // name one payment
	references []string // may be shared by many
	movement   *Movement
	undone     bool
}

func splitEntries(entries []iso20022.Entry) []*Line {
	lines := make([]*Line, 0, len(entries))
	for i, entry := range entries {
		if len(entry.Details) < 2 {
			// What moved on the account is the entry's amount, whatever its detail says.
			var detail iso20022.Detail
			if len(entry.Details) == 1 {
				detail = entry.Details[0]
			}
			detail.BankRefs = slices.Concat(detail.BankRefs, entry.BankRefs)
			lines = append(lines, newLine(i, entry, detail))
			continue
		}
		// Some banks mark the details of a reversal with the original direction.
		var gross int64
		for _, detail := range entry.Details {
			gross += detail.Amount
		}
		for _, detail := range entry.Details {
			line := newLine(i, entry, detail)
			line.Amount, line.unstated = detail.Amount, detail.Amount == 0
			if gross != entry.Amount {
				line.Direction = cmp.Or(detail.Direction, entry.Direction)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// transferID is one of our ids as idKey leaves it.
var transferID = regexp.MustCompile(`^tr[a-z0-9]{26}$`)

func newLine(index int, entry iso20022.Entry, detail iso20022.Detail) *Line {
	refs := detail.Refs
	line := &Line{
		FileLine: entry.Line, EndToEndID: refs.EndToEndID, Text: strings.Join(detail.Remittance, " "),
		Amount: entry.Amount, Currency: entry.Currency, Direction: entry.Direction, Day: entry.Day,
		Reversal: entry.Reversal || detail.Returned, ReturnReason: detail.ReturnReason,
		entry: index, booked: entry.Booked,
	}
	if bankRefs := slices.Concat(detail.BankRefs, entry.BankRefs); len(bankRefs) > 0 {
		line.BankReference = bankRefs[0]
	}
	line.ids = keys(idKey, slices.Concat([]string{refs.EndToEndID, refs.TransactionID, refs.InstructionID, refs.UETR}, detail.BankRefs))
	// The text comes last: a tenant may well mention an earlier transfer in it.
	if !slices.ContainsFunc(line.ids, transferID.MatchString) {
		for _, word := range append(strings.Fields(line.Text), refs.MessageID) {
			if key := idKey(word); transferID.MatchString(key) {
				line.ids = append(line.ids, key)
			}
		}
	}
	line.references = keys(referenceKey, slices.Concat([]string{refs.EndToEndID, line.Text}, detail.Remittance))
	return line
}

func keys(key func(string) string, values []string) []string {
	for i, value := range values {
		values[i] = key(value)
	}
	return slices.Clone(slices.Compact(slices.DeleteFunc(values, func(key string) bool { return key == "" })))
}

// idKey survives banks that change case and drop or replace the underscore.
func idKey(id string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, id)
}

// referenceKey survives banks that change case and break lines.
func referenceKey(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

// withRemainders adds a line for whatever part of an entry its details do not
// explain, so that the lines always add up to what the bank booked.
func withRemainders(lines []*Line, entries []iso20022.Entry) ([]*Line, error) {
	in, out := make([]int64, len(entries)), make([]int64, len(entries))
	for _, line := range lines {
		if err := add(&in[line.entry], &out[line.entry], line.Direction, line.Amount); err != nil {
			return nil, err
		}
	}
	for i, entry := range entries {
		remainder := entry.Direction.Signed(entry.Amount) - (in[i] - out[i])
		if remainder == 0 {
			continue
		}
		line := newLine(i, entry, iso20022.Detail{})
		line.Amount, line.Direction, line.Note = remainder, iso20022.Credit, "the part of a batched entry that its details do not explain"
		if remainder < 0 {
			line.Amount, line.Direction = -remainder, iso20022.Debit
		}
		lines = append(lines, line)
	}
	return lines, nil
}
