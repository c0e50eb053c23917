package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"sluice/shared/batch"
)

// FileBody is embedded in the input of a request whose body is a file, which is streamed rather than held.
type FileBody struct{ request *http.Request }

// Resolve implements huma.Resolver.
func (f *FileBody) Resolve(ctx huma.Context) []error {
	f.request, _ = humago.Unwrap(ctx)
	return nil
}

// takesFile describes a FileBody.
func takesFile(description string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		op.RequestBody = &huma.RequestBody{Description: description, Content: map[string]*huma.MediaType{
			"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		}}
	}
}

// open returns the body. One that says it is past the limit is refused unread.
func (f *FileBody) open(limit int64, advice string) (io.Reader, error) {
	tooLarge := huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the file is larger than %d MiB; %s", limit>>20, advice))
	if f.request.ContentLength > limit {
		return nil, tooLarge
	}
	return bodyReader{http.MaxBytesReader(nil, f.request.Body, limit), tooLarge}, nil
}

// bodyReader makes the client's failures the client's problem.
type bodyReader struct {
	body     io.Reader
	tooLarge error
}

func (b bodyReader) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		err = b.tooLarge
	} else if err != nil && !errors.Is(err, io.EOF) {
		err = huma.Error400BadRequest("the file did not arrive whole; send it again")
	}
	return n, err
}

// FileRefusal is the RFC 9457 reply to a payment file that is refused.
type FileRefusal struct {
	huma.ErrorModel
	Problems     []batch.FileProblem `json:"problems,omitempty"`
	MoreProblems int                 `json:"more_problems,omitempty"`
	DuplicateOf  string              `json:"duplicate_of,omitempty"`
}

func batchProblem(err error) error {
	r, refused := errors.AsType[*batch.Refusal](err)
	if errors.Is(err, batch.ErrTooMany) {
		return retryLater(http.StatusTooManyRequests, err.Error())
	} else if !refused {
		return err
	}
	status := http.StatusUnprocessableEntity
	if r.DuplicateOf != "" {
		status = http.StatusConflict
	}
	problem := &FileRefusal{huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: r.Detail}, r.Problems, r.MoreProblems, r.DuplicateOf}
	for _, p := range r.Problems {
		problem.Errors = append(problem.Errors, &huma.ErrorDetail{Location: p.Where, Message: p.Detail + " (" + p.Code + ")"})
	}
	return problem
}
