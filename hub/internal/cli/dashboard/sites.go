package dashboard

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

type site struct {
	Name         string `json:"name"`
	Health       health `json:"health"`
	State        string `json:"state"`
	Applications int    `json:"applications"`
	Bucket       string `json:"bucket,omitempty"`
	BucketHealth health `json:"bucketHealth,omitempty"`
	BucketState  string `json:"bucketState,omitempty"`
}

// pair is two sites with what each replicates to the other.
type pair struct {
	Left      string `json:"left"`
	Right     string `json:"right"`
	Rightward flow   `json:"rightward"`
	Leftward  flow   `json:"leftward"`
}

type flow struct {
	Applications int `json:"applications"`
	// Fresh counts those whose data is known to have arrived in time.
	Fresh int `json:"fresh"`
	Late  int `json:"late"`
	// Interrupted means that one of its ends is not heard, so that nothing is known to arrive.
	Interrupted bool `json:"interrupted,omitempty"`
}

// sitesOf also names the sites that only applications tell of, for a user who can't read clusters.
func sitesOf(seen *snapshot, known application.Sites, applications map[string]applicationView) []site {
	counts, bucketOf := map[string]int{}, map[string]string{}
	for i := range seen.clusters {
		if meta.FindStatusCondition(seen.clusters[i].Status.Conditions, lifeboatv1.ConditionAgentReady) != nil {
			counts[seen.clusters[i].Name] = 0
		}
	}
	for i := range seen.drClusters {
		counts[seen.drClusters[i].Name], bucketOf[seen.drClusters[i].Name] = 0, seen.drClusters[i].Spec.S3ProfileName
	}
	for _, a := range applications {
		counts[a.Cluster]++
		for _, standby := range a.Standbys {
			counts[standby] += 0
		}
	}
	delete(counts, "")
	var sites []site
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		s := site{Name: name, Applications: counts[name], Bucket: bucketOf[name]}
		s.Health, s.State = stateOf(known[name])
		s.BucketHealth, s.BucketState = stateOfBucket(seen.buckets, s.Bucket)
		sites = append(sites, s)
	}
	return sites
}

func stateOf(s application.Site) (health, string) {
	switch obstacle := s.Obstacle(); {
	case obstacle != "":
		return trouble, "Cluster " + obstacle
	case s.Heard:
		return well, "Agent is alive"
	}
	return unknown, "State not known"
}

func stateOfBucket(buckets []lifeboatv1.BackupBucket, name string) (health, string) {
	var stored []metav1.Condition
	if i := slices.IndexFunc(buckets, func(b lifeboatv1.BackupBucket) bool { return b.Name == name }); i >= 0 {
		stored = buckets[i].Status.Conditions
	}
	ready := conditions.Of(stored, lifeboatv1.ConditionReady)
	for _, conditionType := range []string{lifeboatv1.ConditionVerified, lifeboatv1.ConditionMaintained} {
		if fault := conditions.Of(stored, conditionType); ready.IsTrue() && fault.Status == metav1.ConditionFalse {
			ready = fault
		}
	}
	switch ready.Status {
	case metav1.ConditionTrue:
		return well, "ready"
	case metav1.ConditionFalse:
		return trouble, ready.Reason
	}
	return unknown, cmp.Or(ready.Reason, "state not known")
}

func pairsOf(applications map[string]applicationView, known application.Sites, stale bool) []pair {
	gone := func(name string) bool { return known[name].Silent || known[name].Lost }
	byEnds := map[[2]string]pair{}
	for _, a := range applications {
		for _, standby := range a.Standbys {
			ends := [2]string{min(a.Cluster, standby), max(a.Cluster, standby)}
			p := byEnds[ends]
			p.Left, p.Right = ends[0], ends[1]
			f := &p.Leftward
			if a.Cluster == p.Left {
				f = &p.Rightward
			}
			f.Applications++
			switch f.Interrupted = gone(a.Cluster) || gone(standby); {
			case a.Late:
				f.Late++
			case !f.Interrupted && !stale && (a.Synced != nil || a.Synchronous):
				f.Fresh++
			}
			byEnds[ends] = p
		}
	}
	return slices.SortedFunc(maps.Values(byEnds), func(a, b pair) int {
		return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Right, b.Right))
	})
}
