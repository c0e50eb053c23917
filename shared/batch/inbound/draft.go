package inbound

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"sluice/shared/batch"
	"sluice/shared/batch/duplicates"
	"sluice/shared/payfile"
	"sluice/shared/payment"
	"sluice/shared/port"
)

// draft is a file on its way to being a batch. Call discard when it is stored or refused.
type draft struct {
	*Intake
	*staging
	batch    *batch.Batch
	earlier  *duplicates.Finder
	content  uint64 // keyed hash of the payments
	archived bool
}

func (in *Intake) newDraft(b *batch.Batch) *draft {
	return &draft{Intake: in, staging: newStaging(in.Store, b.Tenant), batch: b, earlier: duplicates.NewFinder(in.Store, b.Tenant)}
}

// read checks the file, stages its payments, and describes it in the batch.
func (d *draft) read(ctx context.Context, file io.Reader, maxBytes int64) error {
	key, err := d.tenantKey(ctx)
	if err != nil {
		return err
	}
	lines, err := newChecker(ctx, d.Intake)
	if err != nil {
		return err
	}
	lines.hurried = d.batch.Upload == nil && !d.OneProcess
	sum, doomed := sha256.New(), false
	file = io.TeeReader(file, sum)
	summary, err := payfile.Read(file, payfile.Options{MaxBytes: maxBytes}, func(p *payfile.Payment) error {
		line, err := lines.check(ctx, p)
		if doomed = doomed || line.Fault != nil && !d.Options.SkipFaulty; err != nil || doomed {
			return err
		} else if err := d.earlier.Add(ctx, &line); err != nil {
			return err
		}
		return d.add(ctx, line)
	})
	if err != nil {
		return err
	} else if why := summary.Refusal(d.Options.SkipFaulty); why != "" {
		return faultsRefusal(&summary, why)
	}
	if _, err := io.Copy(io.Discard, file); err != nil {
		return err
	}
	b, request := d.batch, d.requestTag(key, hex.EncodeToString(sum.Sum(nil)))
	if b.Upload != nil && request != b.Request {
		return &batch.Refusal{Detail: "the uploaded file does not have the stated sha256; upload it again"}
	}
	b.Request, b.Count, b.Faulty, b.Totals = request, summary.Count, summary.Faulty, summary.Totals
	b.Format, b.Version, b.MessageID = string(summary.Format), fmt.Sprintf("%.35s", summary.Version), fmt.Sprintf("%.35s", summary.MessageID)
	d.content = key.Tag("batch content", summary.Digest, lines.usedAccount())
	return nil
}

func faultsRefusal(summary *payfile.Summary, why string) *batch.Refusal {
	r := &batch.Refusal{Detail: "nothing was paid: " + why, MoreProblems: summary.MoreProblems}
	if summary.Refusal(true) == "" {
		r.Detail += ". Correct them, or set skip_faulty to pay the others"
	}
	for _, problem := range summary.Problems {
		r.Problems = append(r.Problems, batch.FileProblem(problem))
	}
	return r
}

// claim refuses a file that repeats earlier payments. Otherwise it archives the file, and returns the writes
// to store with the batch. If those conflict, call it again.
func (d *draft) claim(ctx context.Context) ([]port.Write, error) {
	b, found := d.batch, d.earlier
	if err := found.Search(ctx, b, d.content); err != nil {
		return nil, err
	} else if found.Repeats > 0 && (!d.Options.SkipDuplicates || found.New() == 0) {
		return nil, d.repeatsRefusal(ctx)
	}
	if !d.archived || b.Duplicates != found.Repeats {
		b.Duplicates = found.Repeats
		if err := d.archive(ctx); err != nil {
			return nil, err
		}
		d.archived = true
	}
	return found.Writes(b, d.content), nil
}

func (d *draft) archive(ctx context.Context) (err error) {
	if d.batch.Duplicates == 0 {
		err = d.copyTo(ctx, d.batch)
	} else {
		err = d.rewriteTo(ctx, d.batch, func(line *batch.Line) {
			if id := d.earlier.Repeated(line.Position); id != "" {
				line.Fault = repeats(id)
			}
		})
	}
	if err != nil {
		return err
	}
	return d.earlier.Archive(ctx, d.batch)
}

func repeats(id string) *payment.Reason {
	return &payment.Reason{Code: payfile.CodeDuplicate, Detail: "repeats a payment of batch " + id}
}

func (d *draft) repeatsRefusal(ctx context.Context) error {
	found := d.earlier
	where, advice := "batch "+found.Batches[0], "To pay them again, set allow_duplicate"
	if others := len(found.Batches) - 1; others > 0 {
		where += fmt.Sprintf(" and %d more", others)
	}
	if found.New() > 0 {
		advice = fmt.Sprintf("To pay only the other %d, set skip_duplicates. To pay all, set allow_duplicate", found.New())
	}
	r := &batch.Refusal{DuplicateOf: found.Batches[0], Detail: fmt.Sprintf(
		"nothing was paid: %d of %d payments are already in %s. %s", found.Repeats, found.Repeats+found.New(), where, advice)}
	var lines []batch.Line
	for position := 0; len(r.Problems) < min(found.Repeats, listedProblems); position++ {
		id := found.Repeated(position)
		if id == "" {
			continue
		}
		if len(lines) == 0 || position > lines[len(lines)-1].Position {
			var err error
			if lines, err = d.chunk(ctx, position/batch.ChunkLines); err != nil {
				return err
			}
		}
		reason := repeats(id)
		r.Problems = append(r.Problems, batch.FileProblem{Code: reason.Code, Where: lines[position%batch.ChunkLines].Where, Detail: reason.Detail})
	}
	r.MoreProblems = found.Repeats - len(r.Problems)
	return r
}
