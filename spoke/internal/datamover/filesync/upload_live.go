package filesync

import (
	"context"
	"time"
)

// Period is a span of time, by the mover's clock.
type Period struct{ From, Until time.Time }

// IsZero reports whether there is no period.
func (p Period) IsZero() bool { return p.Until.IsZero() }

const (
	// restTimeout is how long a tree may change without a pause before the upload gives up.
	restTimeout = 5 * time.Second
	// restPoll is the time between two scans that look for a pause.
	restPoll = 50 * time.Millisecond
	// slowScan is the duration from which a scan is not repeated to look for a pause, which it could use up.
	slowScan = time.Second

	// Further reads may begin for three times as long as the first took, within these limits.
	minRereadTime = 10 * time.Second
	maxRereadTime = 5 * time.Minute
	maxReads      = 20
)

// readAgain decides whether a tree that changed during each read so far gets another. reads are their
// durations, and spent is the time since the first ended.
func readAgain(reads []time.Duration, spent time.Duration) bool {
	last := len(reads) - 1
	if len(reads) >= maxReads {
		return false
	}
	// A read takes only what changed during the one before. While they keep getting shorter, a large volume is catching up.
	catchingUp := last == 0 || reads[last] < reads[last-1]/2
	return catchingUp || spent < min(max(3*reads[0], minRereadTime), maxRereadTime)
}

// readUntilUnchanged reads a tree that is in use until the scans before and after a read are the same, and
// returns when the tree was as root has it. If it keeps changing, that is zero, and root is from the last read.
func (s *uploader) readUntilUnchanged(ctx context.Context, top location, before scan, previous *entry) (root *entry, _ Period, err error) {
	var (
		reads      []time.Duration
		firstEnded time.Time
		// undated means that content was seen to change while the times stayed, so they don't tell when it last changed.
		undated bool
	)
	for {
		var steady bool
		if root, steady, err = s.readAfter(ctx, top, before, previous); err != nil {
			return nil, Period{}, err
		}
		after, err := scanTree(ctx, top)
		if err != nil {
			return nil, Period{}, err
		}
		if before.same(after) && steady {
			period := Period{From: s.fileSystem.unchangedSince(before, after.began).UTC(), Until: after.began.UTC()}
			if undated {
				period.From = period.Until
			}
			return root, period, nil
		}
		s.changed, undated = true, undated || before.same(after)
		if reads = append(reads, after.ended.Sub(before.began)); len(reads) == 1 {
			firstEnded = after.ended
		}
		if !readAgain(reads, time.Since(firstEnded)) {
			return root, Period{}, nil
		}
		if err := s.writer.Flush(ctx); err != nil {
			return nil, Period{}, err
		}
		var resting bool
		if before, resting, err = awaitRest(ctx, top); err != nil || !resting {
			return root, Period{}, err
		}
		previous = s.rebase(root)
	}
}

// readAfter reads the tree once any further change must show in the next scan. Where timestamps don't prove
// that much, it reads the recently changed files twice, and steady says whether they were the same.
func (s *uploader) readAfter(ctx context.Context, top location, before scan, previous *entry) (root *entry, steady bool, err error) {
	if err := sleep(ctx, time.Until(s.fileSystem.settlesAt(before))); err != nil {
		return nil, false, err
	}
	s.stamps.trust(s.fileSystem, before)
	if root, err = s.walk(ctx, top, previous); err != nil || s.fileSystem == onDisk || !s.readContent {
		return root, true, err
	}
	if err := s.writer.Flush(ctx); err != nil {
		return nil, false, err
	}
	again, err := s.walk(ctx, top, s.rebase(root))
	return again, err == nil && again.Object == root.Object, err
}

// rebase makes the read that has ended, and has been flushed, the base of the next.
func (s *uploader) rebase(root *entry) *entry {
	s.stamps.advance()
	// Progress has reached its total, and must not run backwards.
	s.meter = &meter{}
	return root
}

// awaitRest scans until the tree pauses. Reading one that never does would only upload data that is thrown away.
func awaitRest(ctx context.Context, top location) (_ scan, resting bool, _ error) {
	last, err := scanTree(ctx, top)
	if err != nil || last.ended.Sub(last.began) >= slowScan {
		return last, true, err
	}
	for deadline := time.Now().Add(restTimeout); time.Now().Before(deadline); {
		if err := sleep(ctx, restPoll); err != nil {
			return last, false, err
		}
		next, err := scanTree(ctx, top)
		if err != nil || last.same(next) {
			return next, true, err
		}
		last = next
	}
	return last, false, nil
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(delay):
		return nil
	}
}
