package backups

import (
	"net/http"
	"path"
	"strings"
	"sync"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
)

// thereAndBack backs a new volume up on east, and restores it on west.
func (s *scene) thereAndBack() {
	s.t.Helper()
	want := s.stock("standard")
	s.restore(s.backUp("nightly"), west)
	s.holds(west, want)
}

func anEndpointMayHaveAPathAndASlash(s *scene) {
	st := s.newStore(s.Namespace, lab.Namespace)
	st.Set(s3proxy.BelowPath("/storage"))
	spec := &st.object.Spec
	spec.Endpoint, spec.Bucket, spec.Prefix, spec.Create = spec.Endpoint+"/storage/", spec.Bucket+"-new", "fleets/one", true
	st.attach()
	s.thereAndBack()
}

func aBucketsNameInTheEndpointIsNamed(s *scene) {
	bucket := s.newStore(s.Namespace, lab.Namespace).object
	bucket.Spec.Endpoint += "/" + bucket.Spec.Bucket
	bucket.Spec.Create = true
	s.create(hub, bucket)
	s.Eventually(func() (any, error) {
		err := s.read(hub, bucket)
		return meta.FindStatusCondition(bucket.Status.Conditions, lifeboatv1.ConditionReady), err
	}).Should(And(Not(BeNil()), HaveField("Reason", string(lifeboatv1.BucketInvalidSettings)), HaveField("Message", ContainSubstring("spec.endpoint"))))
	s.remove(hub, bucket)
}

// Each step of the backup and the restore meets an outage that outlasts the tries which any request gets.
func aBusyStoreIsWaitedFor(s *scene) {
	const refusals = 4
	var mu sync.Mutex
	refused := map[string]int{}
	s.ownStore().Set(s3proxy.Busy().Only(func(r *http.Request) bool {
		step := path.Base(r.URL.Path)
		switch {
		case s3proxy.Presigned(r) && strings.Contains(r.URL.Path, "/repos/") && step[0] == 'p':
			step = "pack"
		case step != "intent" && step != "record":
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		refused[r.Method+" "+step]++
		return refused[r.Method+" "+step] <= refusals
	}))
	s.thereAndBack()
	mu.Lock()
	defer mu.Unlock()
	for _, step := range []string{"GET record", "PUT intent", "PUT pack", "PUT record", "GET pack"} {
		s.Expect(refused[step]).To(BeNumerically(">", refusals), step)
	}
}
