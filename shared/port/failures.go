package port

import (
	"context"
	"time"
)

// FailedBatch is a batch of the log that the platform gave up delivering to a function.
type FailedBatch struct {
	Function string
	At       time.Time
	Records  [][]byte
}

// Failures is the stream's failure destination.
type Failures interface {
	// List is as Blobs.List.
	List(ctx context.Context, prefix, after string, limit int) ([]string, error)
	// Read returns ErrNotFound for an absent name, and ErrInvalid for an object that is not a batch.
	Read(ctx context.Context, name string) (FailedBatch, error)
	Delete(ctx context.Context, name string) error
}

// Lister is what Blobs and Failures share.
type Lister interface {
	List(ctx context.Context, prefix, after string, limit int) ([]string, error)
}

// EachName visits, in order, every name that has the prefix and sorts after after.
func EachName(ctx context.Context, from Lister, prefix, after string, visit func(name string) error) error {
	const page = 1000
	for {
		names, err := from.List(ctx, prefix, after, page)
		if err != nil {
			return err
		}
		for _, after = range names {
			if err := visit(after); err != nil {
				return err
			}
		}
		if len(names) < page {
			return nil
		}
	}
}
