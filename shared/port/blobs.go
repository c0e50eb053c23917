package port

import (
	"context"
	"io"
	"time"
)

// Blobs stores whole files under slash-separated names that satisfy fs.ValidPath.
type Blobs interface {
	// Put is atomic and durable.
	Put(ctx context.Context, name string, content io.ReadSeeker) error
	// Open returns ErrNotFound for an absent name.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// List returns up to limit names that have the prefix and sort after after, in byte order.
	List(ctx context.Context, prefix, after string, limit int) ([]string, error)
	// Delete succeeds for an absent name too.
	Delete(ctx context.Context, name string) error
}

// Uploader is implemented by Blobs that a client can PUT to directly, past the API's size limit.
type Uploader interface {
	UploadURL(ctx context.Context, name string, size int64, validFor time.Duration) (string, error)
}

// ReadBlob returns a whole blob.
func ReadBlob(ctx context.Context, blobs Blobs, name string) ([]byte, error) {
	r, err := blobs.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}
