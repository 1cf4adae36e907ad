package s3

import (
	"cmp"
	"context"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// Create makes the bucket, unless it exists. Whether an existing one is ours is for a probe to say.
func (s *Store) Create(ctx context.Context) error {
	request := &awss3.CreateBucketInput{Bucket: &s.bucket}
	// Amazon S3 needs every region named but its default, which it refuses. "auto" names none.
	if region := s.region(); region != lifeboatv1.DefaultRegion && region != "auto" {
		request.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	var failure, first error
	for _, r := range s.routes {
		// On a route that the store misreads, the request could write an object into another bucket.
		err := s.try(ctx, r)
		if objectstore.ErrorCode(err) == "NoSuchBucket" {
			_, err = r.CreateBucket(ctx, request)
			failure = cmp.Or(failure, err)
		}
		if code := objectstore.ErrorCode(err); err == nil || code == "BucketAlreadyOwnedByYou" || code == "BucketAlreadyExists" {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return s.wrap("create the bucket", s.bucket, s.suspectEndpoint(cmp.Or(failure, first)))
}
