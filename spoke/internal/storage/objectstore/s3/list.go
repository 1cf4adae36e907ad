package s3

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// Stat describes an object. Its error may be ErrNotFound.
func (s *Store) Stat(ctx context.Context, key string) (objectstore.Object, error) {
	// A listing tells a missing key from a missing bucket or right, which HEAD cannot.
	objects, err := s.ListPrefix(ctx, key)
	if err != nil {
		return objectstore.Object{}, err
	}
	if len(objects) == 0 || objects[0].Key != key {
		return objectstore.Object{}, s.fail("read", key, objectstore.ErrNotFound)
	}
	return objects[0], nil
}

// ListPrefix is List for the keys that begin with prefix, which need not be a directory.
func (s *Store) ListPrefix(ctx context.Context, prefix string) ([]objectstore.Object, error) {
	objects, err := s.list(ctx, prefix)
	return objects, s.fail("list", prefix, err)
}

// Directories returns the sorted names of the directories directly under the
// directory prefix, or an error: never part of them.
func (s *Store) Directories(ctx context.Context, prefix string) ([]string, error) {
	if prefix != "" {
		prefix = strings.TrimSuffix(prefix, "/") + "/"
	}
	names, err := s.directories(ctx, prefix)
	return names, s.fail("list", prefix, err)
}

func (s *Store) directories(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	err := s.eachPage(ctx, prefix, new("/"), func(page *awss3.ListObjectsV2Output) {
		for _, common := range page.CommonPrefixes {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(aws.ToString(common.Prefix), s.prefix+prefix), "/"))
		}
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// List returns every object under the directory prefix, in the order of their
// keys, or an error: never part of them.
func (s *Store) List(ctx context.Context, prefix string) ([]objectstore.Object, error) {
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	return s.ListPrefix(ctx, prefix)
}

func (s *Store) list(ctx context.Context, prefix string) ([]objectstore.Object, error) {
	var objects []objectstore.Object
	err := s.eachPage(ctx, prefix, nil, func(page *awss3.ListObjectsV2Output) {
		for _, entry := range page.Contents {
			objects = append(objects, objectstore.Object{
				Key: strings.TrimPrefix(aws.ToString(entry.Key), s.prefix), Size: aws.ToInt64(entry.Size), Modified: aws.ToTime(entry.LastModified),
			})
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(objects, func(a, b objectstore.Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, nil
}

// provenAbsent distinguishes a store that answers 403 for a missing key from one that denies us access.
func (s *Store) provenAbsent(ctx context.Context, key string) bool {
	objects, err := s.list(ctx, key)
	return err == nil && !slices.ContainsFunc(objects, func(o objectstore.Object) bool { return o.Key == key })
}

func (s *Store) eachPage(ctx context.Context, prefix string, delimiter *string, each func(*awss3.ListObjectsV2Output)) error {
	r, err := s.connect(ctx)
	if err != nil {
		return err
	}
	request := &awss3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: new(s.prefix + prefix), Delimiter: delimiter}
	for usedTokens := map[string]bool{"": true}; ; {
		page, err := r.ListObjectsV2(ctx, request)
		if err != nil {
			return err
		}
		if each(page); !aws.ToBool(page.IsTruncated) {
			return nil
		}
		token := aws.ToString(page.NextContinuationToken)
		if usedTokens[token] {
			return errBrokenListing
		}
		usedTokens[token] = true
		request.ContinuationToken = &token
	}
}
