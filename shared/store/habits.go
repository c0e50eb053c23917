package store

import (
	"strconv"

	"sluice/shared/fraud"
	"sluice/shared/port"
	"sluice/shared/saga"
)

// ActivityKey names an account's fraud.Activity.
func ActivityKey(tenant, account string) port.Key { return KeyOf("v", tenant, account) }

// FraudPayment is what an account's activity counts of a transfer.
func FraudPayment(t *saga.Transfer, newPayee bool) fraud.Payment {
	return fraud.Payment{
		ID: t.ID, At: t.StartedAt().UTC().UnixMilli(), Amount: t.Amount, Currency: t.Currency, Channel: t.Channel, Rail: t.Rail,
		Payee: t.PayeeTag, Fingerprint: t.Fingerprint, NewPayee: newPayee,
	}
}

// KindPayee marks a payee that an account has paid.
const KindPayee = "p"

// PayeeKey names the marker that the transfer's account has paid its payee.
func PayeeKey(t *saga.Transfer) port.Key {
	return KeyOf(KindPayee, t.Tenant, t.Account+"/"+strconv.FormatUint(t.PayeeTag, 36))
}

// PayeeMarker is the write that makes a payee known, if the transfer was the first to pay it.
// A refused attempt does not count, or a second try would escape every rule about new payees.
func PayeeMarker(t *saga.Transfer) (port.Write, bool) {
	if !t.NewPayee || t.Outcome != saga.Settled && t.Outcome != saga.Returned {
		return port.Write{}, false
	}
	return port.Overwrite(PayeeKey(t), []byte{1}), true
}
