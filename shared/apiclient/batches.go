package apiclient

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// BatchPath is the path of a batch.
func BatchPath(id string) string { return "/v1/batches/" + url.PathEscape(id) }

// File is a payment file to send.
type File struct {
	Content        io.Reader
	Size           int64
	IdempotencyKey string
	Options        url.Values // the query of POST /v1/batches
	// Upload asks the deployment for an upload address first, which a file of more than 4 MiB may need.
	Upload bool
}

// SendFile makes a batch of a file, and decodes the reply into out.
func (c *Client) SendFile(ctx context.Context, f File, out any) (Reply, error) {
	query := given(f.Options)
	var place struct{ ID, URL string }
	if f.Upload {
		if err := c.Post(ctx, "/v1/uploads", "", map[string]int64{"size": f.Size}, &place); err != nil {
			return Reply{}, err
		}
	}
	request := Request{Method: http.MethodPost, IdempotencyKey: f.IdempotencyKey, Body: f.Content}
	if place.URL != "" {
		sum := sha256.New()
		if err := put(ctx, place.URL, io.TeeReader(f.Content, sum), f.Size); err != nil {
			return Reply{}, fmt.Errorf("uploading the file: %w", err)
		}
		query.Set("upload", place.ID)
		query.Set("sha256", hex.EncodeToString(sum.Sum(nil)))
		request.Body = nil
	}
	request.Path = "/v1/batches?" + query.Encode()
	return c.Do(ctx, request, out)
}

// put sends no API key: the address carries its own signature.
func put(ctx context.Context, address string, content io.Reader, size int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, address, content)
	if err != nil {
		return err
	}
	request.ContentLength = size
	response, err := send(shared, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return read(response, nil)
}
