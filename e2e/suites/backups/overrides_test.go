package backups

import (
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func aRestorePatchesWhatItBrings(s *scene) {
	s.stock("standard")
	b, look := s.backUp("nightly", byAdmin), s.in(s.Namespace+"-look")
	restore := func(kind, op string, phase lifeboatv1.Phase) string {
		return s.restoreEnds(s.startRestore(b, west, lifeboatv1.RestoreOptions{
			NamespaceMapping: map[string]string{s.Namespace: look.Namespace},
			Overrides: lifeboatv1.Overrides{Registries: map[string]string{"docker.io": "west.test"}, Patches: []lifeboatv1.Patch{{
				Target: &lifeboatv1.PatchTarget{Kind: kind, Namespace: s.Namespace}, Patch: "- {op: " + op + ", path: /spec/replicas, value: 0}",
			}}},
		}), phase).Message
	}
	s.Expect(restore("StatefulSet", "set", lifeboatv1.PhaseFailedValidation)).To(ContainSubstring("spec.patches[0]"))
	s.Expect(restore("Deployment", "replace", failed)).To(And(ContainSubstring("kind: Deployment"), ContainSubstring("matches no object")))
	s.Expect(s.read(west, look.namespace())).To(Satisfy(apierrors.IsNotFound))

	restore("StatefulSet", "replace", completed)
	shelf := &appsv1.StatefulSet{}
	shelf.Namespace, shelf.Name = look.Namespace, "shelf"
	s.must(s.read(west, shelf))
	s.Expect(*shelf.Spec.Replicas).To(BeZero())
	s.Expect(shelf.Spec.Template.Spec.Containers).To(HaveEach(HaveField("Image", HavePrefix("west.test/library/"))))
	s.Expect(s.read(west, &corev1.Pod{ObjectMeta: look.meta(shelfPod)})).To(Satisfy(apierrors.IsNotFound))
}
