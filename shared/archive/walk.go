package archive

import (
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"sluice/shared/event"
	"sluice/shared/port"
	"sluice/shared/topology"
)

const (
	// readAhead files are fetched and unpacked side by side.
	readAhead = 4
	// groupBytes and groupFiles bound what Walk holds in memory.
	groupBytes = 4 << 20
	groupFiles = 1000
)

// File is a file as read. Err is nil or ErrDamaged.
type File struct {
	Name    string
	At      time.Time
	Records [][]byte
	Err     error
}

// Count counts the files of the log.
func Count(ctx context.Context, blobs port.Blobs) (files int, err error) {
	err = port.EachName(ctx, blobs, Prefix, "", func(name string) error {
		if strings.HasSuffix(name, extension) {
			files++
		}
		return nil
	})
	return files, err
}

// Walk visits the files named after after, oldest first and a few megabytes at a time.
func Walk(ctx context.Context, blobs port.Blobs, after string, visit func([]File) error) error {
	group, ctx := errgroup.WithContext(ctx)
	coming := make(chan chan File, readAhead)
	group.Go(func() error {
		defer close(coming)
		return port.EachName(ctx, blobs, Prefix, after, func(name string) error {
			if !strings.HasSuffix(name, extension) { // such as a file manager's own
				return nil
			}
			read := make(chan File, 1)
			select {
			case coming <- read:
			case <-ctx.Done():
				return ctx.Err()
			}
			group.Go(func() error {
				stamp, _, _ := strings.Cut(strings.TrimPrefix(name, Prefix), "-")
				file := File{Name: name}
				file.At, _ = time.Parse(nameTime, stamp) // the time only dates the event feed
				if file.Records, file.Err = Read(ctx, blobs, name); file.Err != nil && !errors.Is(file.Err, ErrDamaged) {
					return file.Err
				}
				read <- file
				return nil
			})
			return nil
		})
	})
	group.Go(func() error {
		var files []File
		size := 0
		for read := range coming {
			select {
			case file := <-read:
				files = append(files, file)
				for _, record := range file.Records {
					size += len(record)
				}
			case <-ctx.Done():
				return ctx.Err()
			}
			if size >= groupBytes || len(files) == groupFiles {
				if err := visit(files); err != nil {
					return err
				}
				files, size = nil, 0
			}
		}
		if len(files) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		return visit(files)
	})
	return group.Wait()
}

// Missed visits the batches that the stream gave up delivering to the archiver. Failures may be nil.
func Missed(ctx context.Context, failures port.Failures, visit func(name string, batch port.FailedBatch) error) error {
	if failures == nil {
		return nil
	}
	return port.EachName(ctx, failures, "", "", func(name string) error {
		switch batch, err := failures.Read(ctx, name); {
		case errors.Is(err, port.ErrNotFound) || errors.Is(err, port.ErrInvalid):
			return nil
		case err != nil || batch.Function != topology.Archiver && batch.Function != "":
			return err
		default:
			return visit(name, batch)
		}
	})
}

// Fact is a fact with the kind of its frame.
type Fact struct {
	event.Fact
	Kind event.Kind
}

// EachFact visits the facts of records, and counts the records and frames that no consumer could read.
// The fact does not outlive the visit.
func EachFact(records [][]byte, visit func(*Fact)) (unreadable int) {
	var fact Fact
	for _, record := range records {
		_, frames, err := event.Decode(record)
		if err != nil {
			unreadable++
		}
		for _, frame := range frames {
			fact = Fact{Kind: frame.Kind}
			if !frame.Kind.IsFact() {
				continue
			} else if frame.Decode(&fact.Fact) != nil || (port.Tx{{Item: fact.Item()}}).Validate() != nil {
				unreadable++
			} else {
				visit(&fact)
			}
		}
	}
	return unreadable
}

// Facts returns what EachFact visits and counts.
func Facts(records ...[]byte) (facts []Fact, unreadable int) {
	unreadable = EachFact(records, func(fact *Fact) { facts = append(facts, *fact) })
	return facts, unreadable
}
