package api

import (
	"context"
	"errors"

	"sluice/shared/listing"
	"sluice/shared/payment"
	"sluice/shared/port"
	"sluice/shared/saga"
	"sluice/shared/vault"
)

func (s *server) reviewRoutes() {
	route(s, spec{id: "list-reviews", route: "GET /v1/reviews", roles: reviewers,
		summary: "List the transfers in review, with the evidence"}, s.listReviews)
	route(s, spec{id: "get-review", route: "GET /v1/transfers/{id}/review", roles: reviewers,
		summary: "Get a transfer's evidence and notes"}, s.getReview)
	route(s, spec{id: "review-transfer", route: "POST /v1/transfers/{id}/review", roles: reviewers,
		summary: "Approve, reject or block a transfer in review, or release a blocked one's funds"}, s.review)
}

// Case is a transfer with what a reviewer needs to decide on it.
type Case struct {
	payment.Transfer
	Submitter string         `json:"submitter"`
	Approvers []string       `json:"approvers" nullable:"false"`
	Notes     []payment.Note `json:"notes" nullable:"false"`
}

func (s *server) caseOf(ctx context.Context, t *saga.Transfer) (Case, error) {
	view, err := s.View(ctx, t, true)
	notes, notesErr := s.Notes(ctx, t)
	if !errors.Is(notesErr, vault.ErrErased) {
		err = errors.Join(err, notesErr)
	}
	return Case{view, t.Submitter, append([]string{}, t.Approvers...), append([]payment.Note{}, notes...)}, err
}

func (s *server) listReviews(ctx context.Context, c *caller, in *Paging) (*reply[List[Case]], error) {
	filter := listing.Filter{Status: saga.InReview}
	window, err := in.window(c, filter)
	if err != nil {
		return nil, err
	}
	page, err := listing.Transfers(ctx, s.Store, c.tenant(), filter, window)
	if err != nil {
		return nil, err
	}
	return paged(c, filter, page, func(t *saga.Transfer) (Case, error) { return s.caseOf(ctx, t) })
}

func (s *server) getReview(ctx context.Context, c *caller, in *ByID) (*reply[Case], error) {
	t, err := s.transfer(ctx, c, port.Consistent, in)
	if err != nil {
		return nil, err
	}
	found, err := s.caseOf(ctx, t)
	return &reply[Case]{found}, err
}

// Decision is a reviewer's.
type Decision struct {
	Decision string `json:"decision" enum:"approve,reject,block,release" doc:"approve and release each need two people, neither the submitter."`
	Note     string `json:"note,omitempty" maxLength:"2000"`
}

var decisions = map[string]saga.Kind{"approve": saga.Approve, "reject": saga.Reject, "block": saga.Block, "release": saga.Thaw}

// applyNoted applies a person's input, with their remark sealed beside it.
func (s *server) applyNoted(ctx context.Context, c *caller, id *ByID, in saga.Input, act, text string) (*saga.Transfer, error) {
	t, err := s.transfer(ctx, c, port.Consistent, id)
	if err != nil {
		return nil, err
	}
	in.Transfer, in.By = t.ID, c.key.Person
	if in.Note, err = s.SealNote(ctx, t, payment.Note{Source: act, By: c.key.Holder, Text: text}); err != nil && !errors.Is(err, vault.ErrErased) {
		return nil, err
	}
	return s.ApplyOne(ctx, c.tenant(), in)
}

func (s *server) review(ctx context.Context, c *caller, in *struct {
	ByID
	Body Decision
}) (*reply[payment.Transfer], error) {
	kind := decisions[in.Body.Decision]
	t, err := s.applyNoted(ctx, c, &in.ByID, saga.Input{Kind: kind}, in.Body.Decision, in.Body.Note)
	if err == nil && kind == saga.Approve && t.Stage != saga.StageReview {
		// The approval stands either way; without the clearance, the next payment is only reviewed again.
		if err := s.Clear(ctx, c.settings, t); err != nil {
			s.Logger.WarnContext(ctx, "clearance not stored", "tenant", c.tenant(), "transfer", t.ID, "error", err)
		}
	}
	return s.showTransfer(ctx, c, t, err)
}
