package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func velerosHooksRunAndItsLabelEndsNoProtection(s *scene) {
	const template = "    metadata:\n"
	s.WithoutGitOps()
	s.install(east, strings.Replace(s.Manifests(), template, template+`      annotations:
        pre.hook.backup.velero.io/command: '["sh", "-c", "echo freeze >>${RECORDS%/*}/said"]'
        post.hook.backup.velero.io/command: '["sh", "-c", "echo thaw >>${RECORDS%/*}/said"]'
        post.hook.backup.velero.io/timeout: 10m
`, 1))
	s.addClaim(east, extra)
	s.note(east, "local", "stays")
	s.writes(east)
	s.protect()
	s.await(app.Settled(dr.PhaseDeployed), protects(s.PVC(), extra))

	pvc, local := s.claim(extra), &corev1.ConfigMap{ObjectMeta: s.named("local")}
	s.edit(east, pvc, func() { pvc.Labels[lifeboatv1.LabelVeleroExclude] = "true" })
	s.edit(east, local, func() { local.Labels[lifeboatv1.LabelVeleroExclude] = "true" })
	s.await(app.IsTrue(dr.ConditionProtected), says(dr.ConditionProtected, extra+" is replicated although"), says(dr.ConditionProtected, "local is left out"))
	s.failOver(west, s.safeRecords(east, dr.PhaseDeployed))
	s.Expect(said(s.volume(west, s.PVC()))).To(HavePrefix("freeze thaw freeze"))
	s.Expect(os.ReadFile(filepath.Join(s.volume(west, extra), extra))).To(BeEquivalentTo(extra))
	s.Expect(s.notes(west)).To(BeEmpty())
	s.await(app.SyncedAfter(time.Now()), protects(s.PVC(), extra))
}
