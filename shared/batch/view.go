package batch

import (
	"context"
	"maps"
	"time"

	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/store"
	"sluice/shared/vault"
)

// State says how far a batch has come.
type State string

// The states.
const (
	Checking  State = "checking"
	Refused   State = "refused"
	Accepted  State = "accepted"
	Cancelled State = "cancelled"
)

// FileProblem is one fault of a file or of a payment in it.
type FileProblem struct {
	Code      string `json:"code" doc:"An ISO 20022 status reason."`
	Where     string `json:"where" doc:"A line, an EndToEndId, or the file."`
	Detail    string `json:"detail"`
	WholeFile bool   `json:"whole_file,omitempty" doc:"No payment of the file can go ahead, even with skip_faulty."`
}

// Refusal says why nothing of a file was paid.
type Refusal struct {
	Detail       string        `json:"detail"`
	Problems     []FileProblem `json:"problems,omitempty"`
	MoreProblems int           `json:"more_problems,omitempty" doc:"How many are not listed."`
	DuplicateOf  string        `json:"duplicate_of,omitempty" doc:"An earlier batch that has some of the same payments."`
}

func (r *Refusal) Error() string { return r.Detail }

// RefusalLabel binds a sealed refusal to its batch.
func (b *Batch) RefusalLabel() string { return b.ID + "/refusal" }

// View is a batch as a tenant sees it.
type View struct {
	ID         string              `json:"id"`
	State      State               `json:"state" enum:"checking,refused,accepted,cancelled" doc:"Only an upload is ever checking or refused."`
	Count      int                 `json:"count" doc:"Every payment of the file, faulty or not."`
	ByStatus   map[saga.Status]int `json:"by_status" doc:"Adds up to count. A payment that is left out is rejected; one that waits its turn is pending."`
	Done       bool                `json:"done" doc:"No payment is pending or submitted. Some may be scheduled, in review or stalled."`
	Faulty     int                 `json:"faulty" doc:"Payments left out under skip_faulty."`
	Duplicates int                 `json:"duplicates,omitempty" doc:"Payments left out under skip_duplicates."`
	Totals     map[string]int64    `json:"totals" doc:"Minor units by currency, of every payment of the file."`
	Refusal    *Refusal            `json:"refusal,omitempty"`

	Format      string    `json:"format,omitempty" enum:"csv,pain.001,nacha"`
	Version     string    `json:"version,omitempty" example:"pain.001.001.09"`
	MessageID   string    `json:"message_id,omitempty"`
	SubmittedBy string    `json:"submitted_by"`
	CreatedAt   time.Time `json:"created_at"`
}

// AtRest counts the payments that no step is working on or waiting for.
func (v *View) AtRest() int { return v.Count - v.ByStatus[saga.Pending] - v.ByStatus[saga.Submitted] }

// Show reads one tally for each batch, however large the batches are.
func Show(ctx context.Context, s *store.Store, batches ...*Batch) ([]View, error) {
	if len(batches) == 0 {
		return nil, nil
	}
	keys := make([]port.Key, len(batches))
	for i, b := range batches {
		keys[i] = tallyKey(b.Tenant, b.ID)
	}
	items, err := readTallies(ctx, s, keys)
	if err != nil {
		return nil, err
	}
	views := make([]View, len(batches))
	for i, b := range batches {
		counts, err := orZero[tally](items[i])
		if err != nil {
			return nil, err
		}
		views[i] = b.view(counts)
		if b.Refusal != nil {
			if err := s.Vault.Open(ctx, vault.Owner{Tenant: b.Tenant}, b.RefusalLabel(), b.Refusal, &views[i].Refusal); err != nil {
				return nil, err
			}
		}
	}
	return views, nil
}

// Unstarted is the view of a batch that has just been accepted.
func (b *Batch) Unstarted() View { return b.view(&tally{}) }

func (b *Batch) view(counts *tally) View {
	v := View{
		ID: b.ID, State: b.state(), Count: b.Count, Faulty: b.Faulty, Duplicates: b.Duplicates, Totals: map[string]int64{},
		ByStatus: map[saga.Status]int{saga.Rejected: b.Faulty + b.Duplicates + b.Dropped},
		Format:   b.Format, Version: b.Version, MessageID: b.MessageID, SubmittedBy: b.Submitter, CreatedAt: b.CreatedAt.UTC(),
	}
	maps.Copy(v.Totals, b.Totals)
	if b.Cancelled {
		v.ByStatus[saga.Cancelled] = b.Count - b.Faulty - b.Duplicates - b.GoodReleased
	}
	unheard := b.Count - v.ByStatus[saga.Rejected] - v.ByStatus[saga.Cancelled]
	for i, n := range counts {
		v.ByStatus[statuses[i]] += n
		unheard -= n
	}
	v.ByStatus[saga.Pending] += unheard
	maps.DeleteFunc(v.ByStatus, func(_ saga.Status, n int) bool { return n == 0 })
	v.Done = v.AtRest() == v.Count && b.Upload == nil && b.ToCancel == 0
	return v
}

func (b *Batch) state() State {
	switch {
	case b.Refusal != nil:
		return Refused
	case b.Cancelled:
		return Cancelled
	case b.Upload != nil:
		return Checking
	}
	return Accepted
}
