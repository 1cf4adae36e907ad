package scenarios

import (
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// The pvcSelector picks the site-local PVC too.
func eachSiteKeepsWhatIsItsOwn(s *scene) {
	const mailer = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: mailer}, spec: {selector: {matchLabels: {part: mailer}},
  template: {metadata: {labels: {part: mailer}}, spec: {terminationGracePeriodSeconds: 1, volumes: [{name: spool, persistentVolumeClaim: {claimName: spool}}],
    containers: [{name: main, image: bash:5, command: [sleep, infinity], env: [{name: RELAY, valueFrom: {secretKeyRef: {name: relay, key: host}}}]}]}}}}`
	own := func(site string) string {
		return fmt.Sprintf(`---
{apiVersion: v1, kind: Secret, metadata: {name: relay, labels: {%[1]s: "true"}}, stringData: {host: %[2]s}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: spool, labels: {%[1]s: "True", app: %[3]s}},
 spec: {storageClassName: %[4]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, lifeboatv1.LabelSiteLocal, site, s.Name, s.StorageClass)
	}
	s.WithoutGitOps()
	s.install(east, own(east))
	s.install(east, mailer)
	s.protect()
	s.await(app.IsFalse(dr.ConditionPeerReady, dr.ReasonTargetNotReady), says(dr.ConditionPeerReady, "/relay, which is site-local"), says(dr.ConditionPeerReady, "/spool, which is site-local"))
	s.install(west, own(west))
	s.await(app.Settled(dr.PhaseDeployed))

	drill := &lifeboatv1.DRDrill{ObjectMeta: s.Meta(), Spec: lifeboatv1.DRDrillSpec{DRPCRef: lifeboatv1.LocalReference{Name: s.Name}, Check: &lifeboatv1.DrillCheck{
		PodSelector: metav1.SetAsLabelSelector(map[string]string{"part": "mailer"}), Command: lifeboatv1.Command{Command: []string{"bash", "-c", `[ "$RELAY" = west ]`}},
	}}}
	s.create(drill)
	s.Eventually(func() bool { s.get(lab.Hub, drill); return drill.Status.Phase.Final() }).Should(BeTrue())
	s.Expect(drill.Status.Phase).To(Equal(lifeboatv1.PhaseCompleted), drill.Status.Message)

	state := func() (found []string) {
		for _, site := range []string{east, west} {
			relay, spool := &corev1.Secret{ObjectMeta: s.named("relay")}, &corev1.PersistentVolumeClaim{ObjectMeta: s.named("spool")}
			s.get(site, relay)
			s.get(site, spool)
			found = append(found, fmt.Sprint(relay.UID, relay.Data, spool.UID, spool.DeletionTimestamp))
		}
		return found
	}
	before := state()
	for _, site := range []string{west, east} {
		s.must(s.Relocate(s.ctx, site))
		s.await(app.Settled(dr.PhaseRelocated))
		s.Eventually(s.running).WithArguments(site).Should(HaveKey("mailer"))
		s.Expect(state()).To(Equal(before))
	}
}
