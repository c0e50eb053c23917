package payfile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"

	"sluice/shared/money"
)

// How many problems are listed, of payments and of the file. Every block of a file can be wrong.
const (
	maxProblems     = 1000
	maxFileProblems = 100
)

// Summary is what a file holds and what is wrong with it.
type Summary struct {
	// Count and Totals (minor units by currency) take in faulty payments too,
	// as far as their amounts could be read.
	Count  int              `json:"count"`
	Totals map[string]int64 `json:"totals"`
	// Problems lists those of the whole file first. MoreProblems were left out.
	Problems     []Problem `json:"problems"`
	MoreProblems int       `json:"more_problems,omitempty"`
	Faulty       int       `json:"faulty"` // payments with a problem of their own

	Format    Format `json:"format,omitempty"`
	Version   string `json:"version,omitempty"`    // such as pain.001.001.09
	MessageID string `json:"message_id,omitempty"` // MsgId
	// Digest is the same for the same payments in any order, encoding or
	// layout. It leaves out MessageID and the time the file was made.
	Digest string `json:"digest"`

	IgnoredColumns      []string `json:"ignored_columns,omitempty"`
	ShortenedReferences int      `json:"shortened_references,omitempty"` // see Payment.Remittance
}

// broken reports a fault of the whole file: none of it may be paid.
func (s Summary) broken() bool { return len(s.Problems) > 0 && s.Problems[0].WholeFile }

// Refusal says why no payment may go ahead, or is empty if the good ones may.
// skipFaulty is the sender's wish to go ahead without the faulty payments.
func (s Summary) Refusal(skipFaulty bool) string {
	switch {
	case s.broken():
		return s.Problems[0].String()
	case s.Faulty == s.Count, s.Faulty > 0 && !skipFaulty:
		return fmt.Sprintf("%d of %d payments are faulty", s.Faulty, s.Count)
	}
	return ""
}

// tally builds the Summary as the formats' readers report to it.
type tally struct {
	each         func(*Payment) error
	eachFailed   bool
	summary      Summary
	fileProblems []Problem
	digest       digest
}

func (t *tally) add(p *Payment) error {
	s := &t.summary
	if s.Count == maxPayments {
		return &fatal{Problem{Code: CodeFormat, Where: p.Where, Detail: fmt.Sprintf("the file has more than %d payments; split it", s.Count)}}
	}
	if p.Currency != "" {
		if s.Totals[p.Currency] > money.MaxAmount-p.Amount {
			return &fatal{Problem{Code: CodeAmount, Where: p.Where, Detail: "the file's total passes " + money.Format(money.MaxAmount, p.Currency)}}
		}
		s.Totals[p.Currency] += p.Amount
	}
	p.Index = s.Count
	s.Count++
	if t.each != nil {
		if err := t.each(p); err != nil {
			t.eachFailed = true
			return err
		}
	}
	if len(p.Problems) > 0 {
		s.Faulty++
		listed := min(len(p.Problems), maxProblems-len(s.Problems))
		s.Problems = append(s.Problems, p.Problems[:listed]...)
		s.MoreProblems += len(p.Problems) - listed
	}
	if p.Remittance != "" {
		s.ShortenedReferences++
	}
	t.digest.add(p)
	return nil
}

// refuse records a fault of the whole file.
func (t *tally) refuse(p Problem) {
	if len(t.fileProblems) == maxFileProblems {
		t.summary.MoreProblems++
		return
	}
	p.WholeFile = true
	t.fileProblems = append(t.fileProblems, p)
}

func (t *tally) refusef(code, where, format string, args ...any) {
	t.refuse(Problem{Code: code, Where: where, Detail: fmt.Sprintf(format, args...)})
}

func (t *tally) finish() Summary {
	if t.summary.Count == 0 && len(t.fileProblems) == 0 {
		t.refusef(CodeFormat, wholeFile, "the file holds no payments")
	}
	t.summary.Problems = append(append([]Problem{}, t.fileProblems...), t.summary.Problems...)
	t.summary.Digest = t.digest.String()
	return t.summary
}

// digest adds up the payments' hashes, so that sorting a sheet does not make
// it a new file.
type digest struct {
	sum     [4]uint64
	scratch []byte
}

func (d *digest) add(p *Payment) {
	d.scratch = binary.AppendVarint(d.scratch[:0], p.Amount)
	for _, field := range [...]string{
		p.Currency, p.EndToEndID, p.DebtorIBAN, p.DebtorAccount, p.Name, p.IBAN, p.BankCode, p.AccountNumber, p.Reference, p.ExecuteOn,
	} {
		d.scratch = append(append(d.scratch, field...), 0)
	}
	hash := sha256.Sum256(d.scratch)
	var carry uint64
	for i := range d.sum {
		d.sum[i], carry = bits.Add64(d.sum[i], binary.LittleEndian.Uint64(hash[8*i:]), carry)
	}
}

func (d *digest) String() string {
	var sum []byte
	for _, word := range d.sum {
		sum = binary.LittleEndian.AppendUint64(sum, word)
	}
	return hex.EncodeToString(sum)
}
