package scenarios

import (
	"path/filepath"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// resumes checks that the application is refused with nothing changed, and deploys once the cause is mended.
func (s *scene) resumes(reason dr.Reason, cause string, fix func()) {
	s.t.Helper()
	s.refused(reason, cause)
	s.Expect(s.decision()).To(BeEmpty())
	s.Expect(s.works(east)).To(BeEmpty())
	fix()
	s.await(app.Settled(dr.PhaseDeployed))
	s.writes(east)
}

func theAPIServerRefusesBadFields(s *scene) {
	policy := s.ownPolicy(east, west)
	drpc := s.NewDRPC()
	s.create(policy, drpc)
	for _, bad := range []struct {
		object       client.Object
		spec, naming string
	}{
		{drpc, `{"action":"Teleport"}`, "spec.action"},
		{drpc, `{"action":"Failover"}`, "spec.failoverCluster"},
		{drpc, `{"drPolicyRef":{"name":""}}`, "drPolicyRef needs a name"},
		{drpc, `{"placementRef":{"name":"other"}}`, "placementRef is immutable"},
		{drpc, `{"pvcSelector":{"matchLabels":{"app":"other"}}}`, "pvcSelector is immutable"},
		{policy, `{"schedulingInterval":"1h"}`, "schedulingInterval is immutable"},
		{policy, `{"drClusters":["east","west"]}`, "drClusters"},
	} {
		err := s.Hub.Patch(s.ctx, bad.object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+bad.spec+`}`)))
		s.Expect(err).To(And(Satisfy(apierrors.IsInvalid), MatchError(ContainSubstring(bad.naming))), bad.spec)
	}
	for _, interval := range []dr.Interval{"5", "0m", "-5m", "1.5h", "5y", "0w0d", "99999w", "soon"} {
		policy := s.ownPolicy(east, west)
		policy.Name, policy.Spec.SchedulingInterval = "bad-interval", interval
		s.Expect(s.Hub.Create(s.ctx, policy)).To(MatchError(ContainSubstring("spec.schedulingInterval")), string(interval))
	}
}

func aClusterOutsideThePolicyIsRefused(s *scene) {
	s.Preferred = "atlantis"
	s.deploy()
	s.resumes(dr.ReasonClusterNotInPolicy, "atlantis", func() {
		s.must(s.Edit(s.ctx, func(spec *dr.DRPlacementControlSpec) { spec.PreferredCluster = east }))
	})
	safe := s.safeRecords(east, dr.PhaseDeployed)
	s.must(s.Failover(s.ctx, "lemuria"))
	s.refused(dr.ReasonClusterNotInPolicy, "lemuria")
	s.undisturbed(safe)
	s.failOver(west, safe)
}

func aMissingPolicyIsAwaited(s *scene) {
	policy := s.ownPolicy(east, west)
	s.deploy()
	s.resumes(dr.ReasonPolicyNotFound, policy.Name, func() { s.create(policy) })
}

func aMissingPlacementIsAwaited(s *scene) {
	s.create(s.Source(), s.NewDRPC())
	s.resumes(dr.ReasonPlacementNotFound, s.Name, func() { s.create(s.NewPlacement()) })
}

// ownWestStore makes a policy whose store for west is not yet known to the hub.
func (s *scene) ownWestStore() store {
	s.t.Helper()
	st := s.newStore(s.Lab.Store(west), west)
	s.create(s.ownPolicy(east, st.bucket))
	return st
}

func aMissingBucketIsAwaited(s *scene) {
	st := s.ownWestStore()
	s.deploy()
	s.resumes(dr.ReasonPolicyNotValid, st.bucket, func() { s.create(st.secret(), st.backupBucket()) })
}

func aMissingSecretIsAwaited(s *scene) {
	st := s.ownWestStore()
	s.create(st.backupBucket())
	s.warned(st.bucket, string(lifeboatv1.BucketSecretNotFound))
	s.deploy()
	s.resumes(dr.ReasonPolicyNotValid, "Secret", func() { s.create(st.secret()) })
}

func wrongCredentialsAreNamed(s *scene) {
	st := s.ownWestStore()
	secret := st.secret()
	secret.Data[lifeboatv1.SecretSecretAccessKey] = []byte("mistyped")
	s.create(secret, st.backupBucket())
	s.awaitBucket(st.bucket, lifeboatv1.BucketWrongCredentials)
	s.warned(st.bucket, string(lifeboatv1.BucketWrongCredentials))
	s.deploy()
	s.resumes(dr.ReasonPolicyNotValid, st.bucket, func() {
		s.edit(lab.Hub, secret, func() { secret.Data = st.secret().Data })
	})
}

// Only the examples for an application are stored. The fleet's names a store that is not the lab's.
func theExamplesApply(s *scene) {
	apply := func(file string, flags ...string) {
		out, err := s.Lab.Kubectl(s.ctx, lab.Hub, append([]string{"apply", "--validate=strict", "-f", file}, flags...)...).CombinedOutput()
		s.Expect(err).NotTo(HaveOccurred(), "%s: %s", file, out)
	}
	for file, name := range map[string]string{"protect.yaml": "orders", "protect-placement.yaml": "billing"} {
		apply(s.Lab.Root().Deploy("examples", file), "--server-side")
		example := s.sibling(name)
		example.Namespace = name
		example.await(app.Is(dr.PhaseDeployed), app.IsTrue(dr.ConditionAvailable))
	}
	s.must(s.New("shop").Create(s.ctx)) // the namespace of backup.yaml's tenant
	files, err := filepath.Glob(s.Lab.Root().Deploy("examples", "*.yaml"))
	s.must(err)
	for _, file := range files {
		apply(file, "--server-side", "--dry-run=server")
	}
}
