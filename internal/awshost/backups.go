package awshost

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// BackupFolder is a place for kedge's own backups in an S3 bucket.
type BackupFolder struct {
	client         *s3.Client
	bucket, prefix string
}

// OpenBackupFolder takes s3://BUCKET[/PREFIX]. It uses the process's own identity and region, since
// a restore has no ProviderConfig to go by.
func OpenBackupFolder(ctx context.Context, address string) (*BackupFolder, error) {
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
	config, err := LoadConfig(ctx)
	switch {
	case err != nil:
		return nil, err
	case bucket == "":
		return nil, fmt.Errorf("%.200q names no bucket; write it as s3://BUCKET/PREFIX", address)
	case !RegionName.MatchString(config.Region):
		return nil, fmt.Errorf("set AWS_REGION to the region of the bucket %.200q", bucket)
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	client := s3.NewFromConfig(config, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	return &BackupFolder{client, bucket, prefix}, nil
}

// Put stores a file of up to 5 GB, which is the most that one request takes.
func (b *BackupFolder) Put(ctx context.Context, name string, content io.ReadSeeker) error {
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.bucket, Key: new(b.prefix + name), Body: content})
	return err
}

// Get returns a file's content, which the caller closes.
func (b *BackupFolder) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.bucket, Key: new(b.prefix + name)})
	if err != nil {
		return nil, err
	}
	return out.Body, nil
}

// List returns the names of the files directly in it.
func (b *BackupFolder) List(ctx context.Context) (names []string, err error) {
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.bucket, Prefix: &b.prefix, Delimiter: new("/")}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range page.Contents {
			names = append(names, strings.TrimPrefix(aws.ToString(file.Key), b.prefix))
		}
	}
	return names, nil
}

// Delete removes one.
func (b *BackupFolder) Delete(ctx context.Context, name string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.bucket, Key: new(b.prefix + name)})
	return err
}
