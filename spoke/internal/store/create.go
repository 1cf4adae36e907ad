package store

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Create makes the bucket, unless it exists.
func (s *Store) Create(ctx context.Context) error {
	request := &s3.CreateBucketInput{Bucket: &s.bucket}
	// Amazon S3 needs every region named but its default, which it refuses.
	if region := s.client.Options().Region; region != lifeboatv1.DefaultRegion {
		request.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	_, err := s.client.CreateBucket(ctx, request)
	// Whether an existing bucket is ours is for a probe to say.
	if code := errorCode(err); err == nil || code == "BucketAlreadyOwnedByYou" || code == "BucketAlreadyExists" {
		return nil
	}
	return &Error{Store: s.name, Action: "create the bucket", Key: s.bucket, Err: err}
}
