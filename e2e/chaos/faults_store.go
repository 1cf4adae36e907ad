package main

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/record"
	"github.com/lifeboat-dr/lifeboat/e2e/lab/s3proxy"
)

const objectsLostAtOnce = 5

func storeFaults() []fault {
	return []fault{
		{"store answers 500", misbehaving(s3proxy.Failing())},
		{"store answers 503", misbehaving(s3proxy.Busy())},
		{"store stalls", misbehaving(s3proxy.Stall())},
		{"store cuts bodies short", misbehaving(s3proxy.CutShort())},
		{"store is full", misbehaving(s3proxy.Full())},
		{history.ObjectsLost, (*strike).loseObjects},
	}
}

func misbehaving(how s3proxy.Fault) func(*strike, context.Context) error {
	return func(s *strike, ctx context.Context) error {
		proxy := s.proxies[s.site]
		struck := proxy.Set(how)
		pause(ctx, s.length)
		proxy.Mend()
		s.entry.OnStore = true
		select {
		case <-struck:
		default:
			s.entry.Missed = true
		}
		return nil
	}
}

// loseObjects takes any: records, packs, indexes and a repository's own keys.
func (s *strike) loseObjects(context.Context) error {
	objects, err := record.Objects(s.Lab, s.lossy)
	s.entry.Target, s.entry.Missed = s.lossy, true
	for _, at := range s.dice.Perm(len(objects))[:min(len(objects), objectsLostAtOnce)] {
		if removeErr := os.Remove(objects[at].Path); !errors.Is(removeErr, fs.ErrNotExist) {
			s.entry.Missed, s.entry.Note, err = false, s.entry.Note+"\n\t"+objects[at].Key, errors.Join(err, removeErr)
		}
	}
	return err
}
