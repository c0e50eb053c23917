package payment

import (
	"regexp"
	"strings"
	"time"

	"sluice/shared/saga"
)

// maxNoteText bounds what an outside system's words add to a transfer.
const maxNoteText = 500

// Note is sealed evidence or a remark on a transfer. Only reviewers see it.
type Note struct {
	At      time.Time `json:"at" msgpack:"n"`
	Source  string    `json:"source" msgpack:"s" doc:"A step, or what a person did."`
	By      string    `json:"by,omitempty" msgpack:"b,omitempty"`
	Text    string    `json:"text,omitempty" msgpack:"t,omitempty"`
	Matches []Match   `json:"matches,omitempty" msgpack:"m,omitempty"`
}

// Match is a party's likeness to a sanctions list entry.
type Match struct {
	Party       string  `json:"party" msgpack:"p" enum:"payer,payee"`
	List        string  `json:"list" msgpack:"l"`
	UID         string  `json:"uid" msgpack:"u"`
	Name        string  `json:"name" msgpack:"n" doc:"The entry's primary name."`
	Alias       string  `json:"alias" msgpack:"a" doc:"The name that matched."`
	Score       float64 `json:"score" msgpack:"s"`
	ListVersion string  `json:"list_version" msgpack:"v"`
	// Clearance names the party and the entry as it then read, so a clearance lapses when either changes.
	Clearance uint64 `json:"-" msgpack:"c"`
}

var reasonCode = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,12}$`)

// OutsideReason splits what another system gave as its reason: a short code may be stored as it is,
// but free text may hold personal data, and comes back to be sealed in a note.
func OutsideReason(given, fallbackCode, detail string) (reason saga.Reason, text string) {
	if reasonCode.MatchString(given) {
		return saga.Reason{Code: given, Detail: detail}, ""
	}
	return saga.Reason{Code: fallbackCode, Detail: detail}, strings.ToValidUTF8(given[:min(len(given), maxNoteText)], "")
}
