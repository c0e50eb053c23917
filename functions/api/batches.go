package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/access"
	"sluice/shared/batch"
	"sluice/shared/batch/inbound"
	"sluice/shared/listing"
	"sluice/shared/port"
)

func (s *server) batchRoutes() {
	route(s, spec{id: "create-batch", route: "POST /v1/batches", status: http.StatusAccepted, roles: payers, summary: "Pay a file",
		adjust: takesFile("A CSV, pain.001 or NACHA file, under any content type. Empty with upload."),
		intake: &intake{transfers: true, made: func(tenant, key string) port.Key { return batch.Key(tenant, batch.ID(tenant, key)) }}}, s.createBatch)
	route(s, spec{id: "create-upload", route: "POST /v1/uploads", roles: payers,
		summary: "Get an address to upload a file of more than 4 MiB to", intake: &intake{}}, s.createUpload)
	route(s, spec{id: "list-batches", route: "GET /v1/batches", roles: anyRole, summary: "List batches, newest first"}, s.listBatches)
	route(s, spec{id: "get-batch", route: "GET /v1/batches/{id}", roles: anyRole, summary: "Count a batch's payments by status"}, s.getBatch)
	route(s, spec{id: "get-batch-results", route: "GET /v1/batches/{id}/results", roles: anyRole,
		summary: "Get each payment's outcome, in file order", adjust: s.describeResults}, s.batchResults)
	route(s, spec{id: "cancel-batch", route: "POST /v1/batches/{id}/cancel", roles: []access.Role{access.Payments, access.Admin},
		summary: "Cancel the payments that have not gone to the gateway"}, s.cancelBatch)
}

func (s *server) createBatch(ctx context.Context, c *caller, in *struct {
	Idempotent
	FileBody
	Account        string `query:"account" maxLength:"64" doc:"Pays where the file names none of your accounts."`
	Initiator      string `query:"initiator" maxLength:"128" doc:"Who asked, for mandates."`
	Rail           string `query:"rail" enum:"instant,standard,wire" doc:"Where the file names none. Omitted: standard."`
	SkipFaulty     bool   `query:"skip_faulty" doc:"Pay the good payments of a file that has faulty ones."`
	SkipDuplicates bool   `query:"skip_duplicates" doc:"Pay only the payments that no earlier batch has."`
	AllowDuplicate bool   `query:"allow_duplicate" doc:"Pay every payment, even those that an earlier batch has."`
	Upload         string `query:"upload" pattern:"^[0-9a-z]{40}$" doc:"An id from POST /v1/uploads, in place of a body."`
	SHA256         string `query:"sha256" pattern:"^[0-9a-f]{64}$" doc:"Of the uploaded file, in lower-case hex."`
}) (*replayable[batch.View], error) {
	request := inbound.Intake{
		Store: s.Store, Settings: c.settings, ID: batch.ID(c.tenant(), in.IdempotencyKey), Submitter: c.key.Person,
		Options: batch.Options{
			Account: in.Account, Initiator: in.Initiator, Rail: in.Rail,
			SkipFaulty: in.SkipFaulty, SkipDuplicates: in.SkipDuplicates, AllowDuplicate: in.AllowDuplicate,
		},
	}
	advice := "upload it with POST /v1/uploads, as sluice batch send does"
	if s.OneProcess {
		advice = "split it"
	}
	file, err := in.open(inbound.MaxDirectBytes(s.Store), advice)
	var b *batch.Batch
	var again bool
	switch {
	case err != nil:
	case in.SkipDuplicates && in.AllowDuplicate:
		err = fieldProblem(http.StatusUnprocessableEntity, "query.skip_duplicates", "either set skip_duplicates or set allow_duplicate, not both")
	case (in.Upload == "") != (in.SHA256 == "") || in.Upload != "" && in.request.ContentLength > 0:
		err = fieldProblem(http.StatusUnprocessableEntity, "query.upload", "give upload and sha256 together, and then no body")
	case in.Upload != "":
		b, again, err = request.Expect(context.WithoutCancel(ctx), in.Upload, in.SHA256)
	default:
		b, again, err = request.Receive(ctx, file)
	}
	if errors.Is(err, inbound.ErrNeedsUpload) {
		return nil, huma.NewError(http.StatusRequestEntityTooLarge, err.Error()+"; "+advice)
	} else if err != nil {
		return nil, batchProblem(err)
	} else if !again {
		return replayed(false, b.Unstarted()), nil
	}
	shown, err := s.getBatch(ctx, c, &ByID{b.ID})
	if err != nil {
		return nil, err
	}
	return replayed(true, shown.Body), nil
}

// NewUpload asks where to put a file.
type NewUpload struct {
	Size int64 `json:"size" minimum:"1" doc:"In bytes, exactly."`
}

// Upload says where to put a file.
type Upload struct {
	ID  string `json:"id,omitempty" doc:"For POST /v1/batches, once the file is there."`
	URL string `json:"url,omitempty" doc:"PUT the file here within an hour, with no key. Absent: send it as the body of POST /v1/batches."`
}

func (s *server) createUpload(ctx context.Context, c *caller, in *struct{ Body NewUpload }) (*reply[Upload], error) {
	if limit := max(inbound.MaxUploadBytes, inbound.MaxDirectBytes(s.Store)); in.Body.Size > limit {
		return nil, huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the file is larger than %d MiB; split it", limit>>20))
	}
	id, url, err := inbound.NewUpload(ctx, s.Store, c.tenant(), in.Body.Size)
	return &reply[Upload]{Upload{id, url}}, err
}

func (s *server) batch(ctx context.Context, c *caller, in *ByID) (*batch.Batch, *batch.View, error) {
	id, err := in.id()
	if err != nil {
		return nil, nil, err
	}
	b, _, err := batch.Load(ctx, s.Store, c.tenant(), id)
	if err != nil {
		return nil, nil, err
	}
	views, err := batch.Show(ctx, s.Store, b)
	if err != nil {
		return nil, nil, err
	}
	return b, &views[0], nil
}

func (s *server) getBatch(ctx context.Context, c *caller, in *ByID) (*reply[batch.View], error) {
	_, view, err := s.batch(ctx, c, in)
	if err != nil {
		return nil, err
	}
	return &reply[batch.View]{*view}, nil
}

func (s *server) listBatches(ctx context.Context, c *caller, in *Paging) (*reply[List[batch.View]], error) {
	window, err := in.window(c, "batches")
	if err != nil {
		return nil, err
	}
	page, err := batch.List(ctx, s.Store, c.tenant(), window)
	if err != nil {
		return nil, err
	}
	views, err := batch.Show(ctx, s.Store, page.Items...)
	if err != nil {
		return nil, err
	}
	return paged(c, "batches", listing.Page[batch.View]{Items: views, Next: page.Next}, func(v batch.View) (batch.View, error) {
		if v.Refusal != nil { // a thousand lists of problems would not fit a reply
			v.Refusal.Problems, v.Refusal.MoreProblems = nil, v.Refusal.MoreProblems+len(v.Refusal.Problems)
		}
		return v, nil
	})
}

func (s *server) cancelBatch(ctx context.Context, c *caller, in *ByID) (*reply[batch.View], error) {
	id, err := in.id()
	if err == nil {
		err = batch.Cancel(context.WithoutCancel(ctx), s.Store, c.settings, id, c.key.Person)
	}
	if err != nil {
		return nil, batchProblem(err)
	}
	return s.getBatch(ctx, c, in)
}
