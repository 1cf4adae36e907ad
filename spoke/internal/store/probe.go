package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const probePrefix = Root + "_probe/"

var errGarbled = errors.New("it returned other bytes than were written")

// Check verifies that the store answers and that the bucket belongs to our key.
// It writes only to claim a new bucket.
func (s *Store) Check(ctx context.Context) error {
	if err := s.checkKey(ctx); err != nil {
		return &Error{Store: s.name, Action: "check the bucket's key", Err: err}
	}
	return nil
}

// Probe does a Check, then writes, reads and deletes a small object
// that is named for the probing cluster.
func (s *Store) Probe(ctx context.Context, cluster string) error {
	if err := s.Check(ctx); err != nil {
		return err
	}
	key, body := probePrefix+names.Derive(63, cluster, s.name), []byte(rand.Text())
	failure := s.roundTrip(ctx, key, body)
	// Also after a failure: a leftover would fail every later probe of a store
	// that refuses to overwrite.
	if err := s.delete(ctx, key); err != nil && failure == nil {
		return &Error{Store: s.name, Action: "delete", Key: key, Err: err}
	}
	return failure
}

func (s *Store) roundTrip(ctx context.Context, key string, body []byte) error {
	if err := s.put(ctx, key, body); err != nil {
		return &Error{Store: s.name, Action: "write", Key: key, Err: err}
	}
	read, err := s.get(ctx, key, int64(len(body)))
	if err == nil && !bytes.Equal(read, body) {
		err = errGarbled
	}
	if err != nil {
		return &Error{Store: s.name, Action: "read", Key: key, Err: err}
	}
	return nil
}

// Failed fires after a call has failed, which makes a probe worthwhile. It is
// for a single reader.
func (s *Store) Failed() <-chan struct{} { return s.failed }

// Reason says what the outcome of a call, which may be nil, means for the bucket.
func Reason(err error) lifeboatv1.BucketReason {
	if err == nil {
		return lifeboatv1.BucketReady
	}
	reason, _ := diagnose(err)
	return reason
}
