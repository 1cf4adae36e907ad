package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/record"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
)

const objectsLostAtOnce = 5

func storeFaults() []fault {
	return []fault{
		{"store answers 500", misbehaving(s3proxy.Failing())},
		{"store answers 503", misbehaving(s3proxy.Busy())},
		{"store stalls", misbehaving(s3proxy.Stall())},
		{"store cuts bodies short", misbehaving(s3proxy.CutShort())},
		{"store is full", misbehaving(s3proxy.Full())},
		{"store loses objects", losing(objectsLostAtOnce, func(record.Object) bool { return true })},
		{"store loses a pack", losing(1, holdsBallast)},
	}
}

func misbehaving(how s3proxy.Fault) func(*injection, context.Context) error {
	return func(s *injection, ctx context.Context) error {
		proxy := s.proxies[s.site]
		struck := proxy.Set(how)
		pause(ctx, s.length)
		proxy.Heal()
		s.entry.OnStore = true
		select {
		case <-struck:
		default:
			s.entry.Missed = true
		}
		return nil
	}
}

// holdsBallast picks the packs on which every later upload of a volume would rest. No other is as large.
func holdsBallast(object record.Object) bool {
	return strings.Contains(object.Key, "/repos/") && strings.HasPrefix(path.Base(object.Key), "p") && object.Size > app.BallastSize
}

// losing takes some of the chosen objects, which may be records, packs, indexes and a repository's own keys.
func losing(count int, chosen func(record.Object) bool) func(*injection, context.Context) error {
	return func(s *injection, ctx context.Context) error {
		objects, err := record.Objects(s.Lab, s.lossy)
		spared, spareErr := s.lastCopies(ctx, objects)
		err = errors.Join(err, spareErr)
		objects = slices.DeleteFunc(objects, func(object record.Object) bool {
			return !chosen(object) || slices.ContainsFunc(spared, func(prefix string) bool { return strings.HasPrefix(object.Key, prefix) })
		})
		for _, at := range s.dice.Perm(len(objects))[:min(len(objects), count)] {
			if removeErr := os.Remove(objects[at].Path); !errors.Is(removeErr, fs.ErrNotExist) {
				s.entry.Lost, err = append(s.entry.Lost, objects[at].Key), errors.Join(err, removeErr)
			}
		}
		s.entry.Target, s.entry.Missed = s.lossy, len(s.entry.Lost) == 0
		return err
	}
}

// lastCopies lists the key prefixes of what a promotion may have chosen and not yet restored, where the other store
// missed that point in an outage. To lose those is to lose them in both stores, which only a person can answer for.
func (s *injection) lastCopies(ctx context.Context, objects []record.Object) (prefixes []string, _ error) {
	others, err := record.Objects(s.Lab, other(s.lossy))
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	for _, a := range s.apps {
		if a.ByGitOps() {
			continue
		}
		if drpc, err := a.DRPC(ctx); err == nil && drpc.Status.ObservedGeneration == drpc.Generation {
			if ledger := drpc.Status.Protection; ledger != nil && ledger.Pending == nil && !ledger.Starting {
				continue
			}
		}
		namespace := "lifeboat/v1/" + a.Meta().Namespace
		for _, object := range objects {
			if strings.HasPrefix(object.Key, namespace+"/points/"+a.Name+"/") &&
				!slices.ContainsFunc(others, func(twin record.Object) bool { return twin.Key == object.Key }) {
				prefixes = append(prefixes, object.Key, namespace+"/repos/")
			}
		}
	}
	return prefixes, err
}
