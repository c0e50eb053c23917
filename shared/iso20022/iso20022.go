// Package iso20022 writes and reads the ISO 20022 messages that pass between
// Sluice, its tenants and their banks.
//
//	pacs.008  WriteTransfer, ReadTransfers
//	pacs.002  WriteStatus, ReadStatuses
//	pacs.004  WriteReturn, ReadReturns
//	pain.002  NewReportWriter
//	camt.053  ReadStatements
//
// Writers produce one version, valid against its schema. Readers take any
// version, with prefixes or in an envelope, and report a fault in the message
// as an *isoxml.Error. Amounts are in minor units and days are YYYY-MM-DD.
package iso20022

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// notProvided stands where the schema demands a value that nobody has.
const notProvided = "NOTPROVIDED"

// Status codes, of a transaction or a group.
const (
	StatusValidated = "ACTC"
	StatusPending   = "PDNG"
	StatusAccepted  = "ACSP" // accepted for execution, not yet settled
	StatusSettled   = "ACSC"
	StatusCredited  = "ACCC"
	StatusRejected  = "RJCT"
	StatusCancelled = "CANC"
	StatusPartial   = "PART" // groups only
)

// Refs are the ids by which a message points at a payment. Any may be empty.
type Refs struct {
	MessageID     string
	InstructionID string
	EndToEndID    string
	TransactionID string
	UETR          string
}

// RefsOf returns the ids under which WriteTransfer sends a transfer.
func RefsOf(transferID string) Refs {
	return Refs{transferID, transferID, transferID, transferID, UETR(transferID)}
}

// Identify reports whether the ids point at this transfer. Some networks quote
// only the UETR, and a refusal of the whole message only the message's id.
func (r Refs) Identify(transferID string) bool {
	if transferID == "" {
		return false
	}
	if r == (Refs{MessageID: r.MessageID}) {
		return strings.EqualFold(r.MessageID, transferID)
	}
	return strings.EqualFold(r.EndToEndID, transferID) || strings.EqualFold(r.TransactionID, transferID) ||
		strings.EqualFold(r.InstructionID, transferID) || strings.EqualFold(r.UETR, UETR(transferID))
}

// UETR derives a transfer's tracking reference, so that every retry carries the
// same one. It has the shape of a version 4 UUID, which the schemas require.
func UETR(transferID string) string {
	b := sha256.Sum256([]byte("sluice uetr " + transferID))
	b[6] = b[6]&0x0f | 0x40
	b[8] = b[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}
