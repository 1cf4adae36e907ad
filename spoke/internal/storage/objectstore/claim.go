package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// claimPrefix holds an object that is named by a fingerprint of the bucket's encryption key. Each key has its
// own name, so claims never overwrite each other, and no conditional write is needed. A rotation adds the
// new key's claim when everyone may write with it, and deletes the old one when nothing opens with that any more.
const claimPrefix = Root + "_key-check/"

const claimText = "This object's name identifies the key that protects Lifeboat's data here.\n"

const maxClaimBytes = 1 << 20

// KeyState is what a bucket's claims say about the generations of our key.
type KeyState struct {
	// Active is the index of the generation that is written with, and Claim the key of its claim.
	Active int
	Claim  string
	// Replaced are the claims of earlier generations that are still there.
	Replaced []string
}

// stateOf interprets some claims. The oldest decides whose the bucket is, in case the loser of a race died before it could delete its own.
func stateOf(claims []Object, fingerprints []string) (state KeyState, _ error) {
	oldest := slices.MinFunc(claims, func(a, b Object) int { return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Key, b.Key)) })
	if !slices.Contains(fingerprints, strings.TrimPrefix(oldest.Key, claimPrefix)) {
		return state, ErrWrongKey
	}
	for generation, fingerprint := range fingerprints {
		if slices.ContainsFunc(claims, func(claim Object) bool { return claim.Key == claimPrefix+fingerprint }) {
			if state.Claim != "" {
				state.Replaced = append(state.Replaced, state.Claim)
			}
			state.Active, state.Claim = generation, claimPrefix+fingerprint
		}
	}
	return state, nil
}

// KeyState verifies that the store answers and that the bucket belongs to our key. It writes only to claim a new bucket.
func (b *Bucket) KeyState(ctx context.Context) (KeyState, error) {
	if b.IsVelero() {
		return KeyState{}, b.checkVelero(ctx)
	}
	state, err := b.checkKey(ctx)
	if Reason(err).IsFault() {
		b.driver.Reconnect()
	}
	return state, b.wrap("check the bucket's key", "", err)
}

// Check is KeyState without its result.
func (b *Bucket) Check(ctx context.Context) error {
	_, err := b.KeyState(ctx)
	return err
}

// ActivateKey makes every agent write with the newest generation of the key.
func (b *Bucket) ActivateKey(ctx context.Context, fingerprint string) error {
	if err := b.Put(ctx, claimPrefix+fingerprint, []byte(claimText+"It includes the keys "+strings.Join(b.keyring.Fingerprints(), " ")+"\n")); err != nil {
		return err
	}
	return b.Check(ctx)
}

func (b *Bucket) ensureKey(ctx context.Context) error {
	if b.ReadOnly() {
		return ErrReadOnly
	}
	if b.claimed.Load() != nil {
		return nil
	}
	_, err := b.checkKey(ctx)
	return err
}

func (b *Bucket) checkKey(ctx context.Context) (KeyState, error) {
	if err := b.checkLayout(ctx); err != nil {
		return KeyState{}, err
	}
	fingerprints := b.keyring.Fingerprints()
	claims, err := b.driver.List(ctx, claimPrefix)
	if err != nil {
		return KeyState{}, err
	}
	state := KeyState{Active: len(fingerprints) - 1, Claim: claimPrefix + fingerprints[len(fingerprints)-1]}
	switch {
	case len(claims) > 0:
		if state, err = stateOf(claims, fingerprints); err == nil {
			err = b.checkNotReplaced(ctx, claims, fingerprints)
		}
	case !b.ReadOnly():
		err = b.claim(ctx, state.Claim)
	}
	if err != nil {
		b.claimed.Store(nil)
		return KeyState{}, err
	}
	b.claimed.Store(&state)
	return state, nil
}

// checkNotReplaced fails with ErrWrongKey once a rotation of our key is written with. An agent that has missed it would take the new records for damaged ones.
func (b *Bucket) checkNotReplaced(ctx context.Context, claims []Object, fingerprints []string) error {
	for _, claim := range claims {
		if slices.Contains(fingerprints, strings.TrimPrefix(claim.Key, claimPrefix)) {
			continue
		}
		text, err := b.get(ctx, claim.Key, "", maxClaimBytes)
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrTooLarge) {
			return err
		}
		if strings.Contains(string(text), fingerprints[len(fingerprints)-1]) {
			return ErrWrongKey
		}
	}
	return nil
}

// claim writes our claim, and deletes it again if another key's has appeared meanwhile. Of two racing keys at least one sees the other.
func (b *Bucket) claim(ctx context.Context, ours string) error {
	if err := b.checkNotVeleros(ctx); err != nil {
		return err
	}
	if err := b.put(ctx, ours, []byte(claimText)); err != nil {
		return err
	}
	claims, err := b.driver.List(ctx, claimPrefix)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(claims, func(claim Object) bool { return claim.Key != ours }) {
		return errors.Join(ErrWrongKey, b.delete(ctx, ours))
	}
	return nil
}

// Layouts is the directory that holds Root, and would hold a later layout.
const Layouts = "lifeboat/"

const layout = 1

// EnsureLayout fails with version.ErrNewer if a later release has changed the bucket's layout, so that what is under
// Root may be out of date. It makes no request if the last Check found the layout current.
func (b *Bucket) EnsureLayout(ctx context.Context) error {
	if b.layoutChecked.Load() {
		return nil
	}
	return b.fail("list", Layouts, b.checkLayout(ctx))
}

func (b *Bucket) checkLayout(ctx context.Context) error {
	names, err := b.driver.Directories(ctx, Layouts, false)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		digits, versioned := strings.CutPrefix(name, "v")
		if found, malformed := strconv.Atoi(digits); versioned && malformed == nil && err == nil {
			err = version.CheckFormat(fmt.Sprintf("the directory %s%s/", Layouts, name), found, layout)
		}
		// A view of an earlier time also names the directories that were made since.
		if errors.Is(err, version.ErrNewer) && b.ReadOnly() {
			if objects, listErr := b.driver.List(ctx, Layouts+name+"/"); len(objects) == 0 {
				err = listErr
			}
		}
	}
	if b.layoutChecked.Store(err == nil); err != nil {
		b.claimed.Store(nil) // So every change is refused too.
	}
	return err
}
