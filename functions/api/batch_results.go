package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"sluice/shared/batch"
	"sluice/shared/batch/results"
)

// MaxResults is the largest page, which fits a Lambda's 6 MB reply in any format.
const MaxResults = 5000

var resultTypes = map[string]string{results.JSON: "application/json", results.CSV: "text/csv; charset=utf-8", results.Pain002: "application/xml"}

func (s *server) describeResults(op *huma.Operation) {
	text := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	op.Responses = map[string]*huma.Response{"200": {Description: "The results. A Link header names any next page.", Content: map[string]*huma.MediaType{
		"application/json": {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[List[results.Result]](), true, "")},
		"text/csv":         text, "application/xml": text,
	}}}
}

func (s *server) batchResults(ctx context.Context, c *caller, in *struct {
	ByID
	Format string `query:"format" enum:"json,csv,pain.002" default:"json"`
	Cursor int    `query:"cursor" minimum:"0" maximum:"2000000" doc:"How many payments to skip."`
	Limit  int    `query:"limit" minimum:"1" maximum:"5000" doc:"Omitted: 100 for JSON, and otherwise all."`
}) (*huma.StreamResponse, error) {
	b, view, err := s.batch(ctx, c, &in.ByID)
	if err != nil {
		return nil, err
	} else if b.Upload != nil {
		return nil, huma.Error409Conflict("the file is still being checked")
	}
	from, to := in.Cursor, in.Cursor+cmp.Or(in.Limit, 100)
	if in.Limit == 0 && in.Format != results.JSON {
		if to = b.Count; to-from > MaxResults && !s.OneProcess {
			return nil, fieldProblem(http.StatusUnprocessableEntity, "query.limit",
				fmt.Sprintf("one reply holds %d payments; give limit and follow the Link header, or run sluice batch results", MaxResults))
		}
	}
	source := results.Source{Store: s.Store, Batch: b, Reviewer: c.reviewer()}
	first, err := source.Read(ctx, from, min(to, from+MaxResults))
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(out huma.Context) {
		var next *string
		if to < b.Count {
			next = new(strconv.Itoa(to))
			out.SetHeader("Link", fmt.Sprintf(`<results?format=%s&limit=%d&cursor=%d>; rel="next"`, in.Format, to-from, to))
		}
		out.SetHeader("Content-Type", resultTypes[in.Format])
		out.SetHeader("X-Content-Type-Options", "nosniff")
		out.SetStatus(http.StatusOK)
		if in.Format == results.JSON {
			_ = json.NewEncoder(out.BodyWriter()).Encode(List[results.Result]{first, next}) // the client has gone
		} else if err := results.Write(out.BodyWriter(), in.Format, view, s.Clock.Now(), pages(ctx, &source, first, from, to)); err != nil {
			_ = s.problem(ctx, c.tenant(), err) // for its log line
			panic(http.ErrAbortHandler)         // a report that is cut short must not look whole
		}
	}}, nil
}

// pages gives the page that has been read, and then the rest up to a position.
func pages(ctx context.Context, source *results.Source, first []results.Result, from, to int) results.Pages {
	to = min(to, source.Batch.Count)
	return func() (page []results.Result, more bool, err error) {
		if page, first = first, nil; page == nil {
			page, err = source.Read(ctx, from, min(to, from+batch.ChunkLines))
		}
		from += len(page)
		return page, from < to, err
	}
}
