// Package bucket is port.Blobs on S3.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"sluice/shared/platform/aws/deployment"
	"sluice/shared/port"
	"sluice/shared/topology"
)

const (
	maxPage = 1000
	// silence ends a transfer that has stopped. A large file may rightly take longer than any fixed timeout.
	silence = 15 * time.Second
)

// Bucket is one bucket. It is a port.Uploader too.
type Bucket struct {
	client *s3.Client
	name   string
}

// Attach is the deployment.Adapter for the files, the archive and the failure destination.
func Attach(d deployment.Deployment, p *port.Platform) {
	if d.UsesAny(topology.ReadFiles | topology.WriteFiles) {
		p.Files = New(d.Config, d.Stage.FilesBucket(d.Account, d.Config.Region))
	}
	if d.UsesAny(topology.ManageFailures) {
		p.Failures = Failures{New(d.Config, d.Stage.FailuresBucket(d.Account, d.Config.Region)), d.Stage}
	}
	if d.UsesAny(topology.ReadArchive | topology.WriteArchive | topology.KeepBatches) {
		p.Archive = New(d.Config, d.Stage.ArchiveBucket(d.Account, d.Config.Region))
	}
}

// New opens a bucket by name.
func New(cfg aws.Config, name string) *Bucket {
	return &Bucket{name: name, client: s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // an emulator has no host name for each bucket
		o.DisableLogOutputChecksumValidationSkipped = true
		if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
			o.HTTPClient = client.WithTimeout(0).WithReadTimeout(silence)
		}
	})}
}

// on runs one call on a valid name, and says in its error which object it concerned.
func (b *Bucket) on(name string, call func() error) error {
	err := port.ErrInvalid
	if fs.ValidPath(name) && name != "." {
		err = call()
	}
	if err == nil {
		return nil
	}
	if _, missing := errors.AsType[*types.NoSuchKey](err); missing {
		err = port.ErrNotFound
	}
	return fmt.Errorf("s3://%s/%s: %w", b.name, name, err)
}

// Put implements port.Blobs. A bucket with Object Lock refuses an upload without a checksum.
func (b *Bucket) Put(ctx context.Context, name string, content io.ReadSeeker) error {
	return b.on(name, func() error {
		_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &b.name, Key: &name, Body: content, ChecksumAlgorithm: types.ChecksumAlgorithmCrc32,
		})
		return err
	})
}

// Open implements port.Blobs.
func (b *Bucket) Open(ctx context.Context, name string) (content io.ReadCloser, err error) {
	err = b.on(name, func() error {
		out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: &name, ChecksumMode: types.ChecksumModeEnabled})
		if err == nil {
			content = out.Body
		}
		return err
	})
	return content, err
}

// Delete implements port.Blobs.
func (b *Bucket) Delete(ctx context.Context, name string) error {
	return b.on(name, func() error {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &name})
		return err
	})
}

// List implements port.Blobs.
func (b *Bucket) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, MaxKeys: aws.Int32(int32(min(limit, maxPage)))}
	if after != "" {
		input.StartAfter = &after
	}
	var found []string
	for pages := s3.NewListObjectsV2Paginator(b.client, input); pages.HasMorePages() && len(found) < limit; {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list s3://%s/%s: %w", b.name, prefix, err)
		}
		for _, object := range page.Contents[:min(len(page.Contents), limit-len(found))] {
			found = append(found, aws.ToString(object.Key))
		}
	}
	return found, nil
}

// UploadURL implements port.Uploader. The size is part of the signature.
func (b *Bucket) UploadURL(ctx context.Context, name string, size int64, validFor time.Duration) (url string, err error) {
	err = b.on(name, func() error {
		signed, err := s3.NewPresignClient(b.client).PresignPutObject(ctx,
			&s3.PutObjectInput{Bucket: &b.name, Key: &name, ContentLength: &size}, s3.WithPresignExpires(validFor))
		if err == nil {
			url = signed.URL
		}
		return err
	})
	return url, err
}
