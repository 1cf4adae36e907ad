package hubsave

import (
	"sync"
	"time"

	"filippo.io/age"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// burst is how many saves a bucket gets with no pause between them, so that what a person does by hand is saved at once.
const burst = 6

// pauseFor is the pause between a bucket's saves while changes go on. It grows with the fleet, since every bucket gets each save.
func pauseFor(buckets int) time.Duration {
	return min(max(time.Duration(buckets)*3*time.Second, 5*time.Second), time.Minute)
}

// upload is the save that a bucket is being sent. Its bytes are only in memory, since sealing never gives the same ones twice.
type upload struct {
	version lifeboatv1.HubSaveVersion
	parts   [][]byte
	limiter *rate.Limiter
}

// prepare seals the bucket's next save, or says how long that has to wait.
func (u *upload) prepare(objects snapshot, bucket *lifeboatv1.BackupBucket, sites []site, now time.Time) (pause time.Duration, _ error) {
	digest, taken := objects.digestFor(sites), objects.asOf
	if stored := bucket.Status.HubSave.Stored; u.parts != nil && u.version.Digest == digest && (stored == nil || stored.Name < u.version.Name) {
		return 0, nil // The status that names it could not be written.
	} else if stored != nil && taken.Sub(stored.Time.Time) < time.Millisecond {
		taken = stored.Time.Add(time.Millisecond) // The newest save has the last name, even if the clock has gone back.
	}
	if taken.Sub(u.version.Time.Time) < time.Millisecond {
		taken = u.version.Time.Add(time.Millisecond)
	}
	u.limiter.SetLimitAt(now, rate.Every(pauseFor(len(objects.readers))))
	if turn := u.limiter.ReserveN(now, 1); turn.DelayFrom(now) > 0 {
		defer turn.CancelAt(now)
		return turn.DelayFrom(now), nil
	}
	var readers []age.Recipient
	for _, site := range sites {
		// One cluster's key that is missing or malformed must not keep the save from the others.
		if reader, err := age.ParseX25519Recipient(site.PublicKey); err == nil {
			readers = append(readers, reader)
		}
	}
	name := taken.UTC().Format(lifeboatv1.HubSaveTimeLayout)
	parts, err := objects.For(bucket.Name).Seal(name, objects.identity.Key, readers)
	if err != nil {
		return 0, err
	}
	u.parts, u.version = parts, lifeboatv1.HubSaveVersion{
		StoredHubSave: lifeboatv1.StoredHubSave{Hub: objects.identity.ID, Name: name, Parts: int32(len(parts))},
		Time:          metav1.NewMicroTime(taken.Truncate(time.Millisecond)), Digest: digest,
	}
	return 0, nil
}

// uploads has one for each bucket, which only that bucket's reconciles use. The zero value is ready, and safe for concurrent use.
type uploads struct {
	mu       sync.Mutex
	byBucket map[string]*upload
}

func (u *uploads) of(bucket string) *upload {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byBucket == nil {
		u.byBucket = map[string]*upload{}
	}
	if u.byBucket[bucket] == nil {
		u.byBucket[bucket] = &upload{limiter: rate.NewLimiter(rate.Every(pauseFor(1)), burst)}
	}
	return u.byBucket[bucket]
}

func (u *uploads) forget(bucket types.NamespacedName) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.byBucket, bucket.Name)
}
