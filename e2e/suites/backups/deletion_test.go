package backups

import (
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func theDataOutlivesTheNamespace(s *scene) {
	s.note(east, "news", "kept")
	stored := *s.backUp("nightly").Status.Stored
	s.remove(hub, s.namespace())

	found := s.backUp("found", importing(stored), byAdmin)
	s.restore(found, west)
	s.Expect(s.noted(west, "news")).To(Equal("kept"))
}

func cleaningWithoutCredentialsEndsOrSaysWhy(s *scene) {
	st := s.newStore(s.Namespace, s.Namespace).attach()
	b := s.backUp("nightly", cleaning(lifeboatv1.CleanDelete))
	s.remove(hub, &corev1.Secret{ObjectMeta: s.meta(st.object.Name)})
	s.must(s.Hub.Delete(s.ctx, s.namespace()))

	var list lifeboatv1.BackupList
	s.until("cleaning, or how to let go", hub, &list, func() bool {
		return len(list.Items) == 0 || strings.Contains(told(list.Items[0].Status.Conditions, lifeboatv1.ConditionCleaned, metav1.ConditionFalse), "Retain")
	})
	if len(list.Items) == 0 {
		s.Expect(s.keys(b)).To(BeEmpty())
		return
	}
	// The keeper may still finish by itself.
	s.must(client.IgnoreNotFound(s.Hub.Patch(s.ctx, b, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cleanPolicy":"Retain"}}`)))))
	s.until("the Backup to go", hub, &list, func() bool { return len(list.Items) == 0 })
}

func theCurrentCleanPolicyHolds(s *scene) {
	s.note(east, "news", "kept")
	kept := s.backUp("kept", cleaning(lifeboatv1.CleanDelete))
	dropped := s.backUp("dropped")
	succeeded := s.backUp("succeeded", cleaning(lifeboatv1.CleanOnFailure))
	s.Expect(dropped.Spec.CleanPolicy).To(Equal(lifeboatv1.CleanRetain))
	s.Expect(s.recorded(dropped)).To(BeTrue())

	s.patch(hub, kept, `{"spec":{"cleanPolicy":"Retain"}}`)
	s.patch(hub, dropped, `{"spec":{"cleanPolicy":"Delete"}}`)
	for _, b := range []*lifeboatv1.Backup{kept, dropped, succeeded} {
		s.remove(hub, b)
	}
	s.Expect(s.keys(dropped)).To(BeEmpty())
	s.Expect(s.recorded(succeeded)).To(BeTrue())
	s.restore(s.backUp("found", importing(*kept.Status.Stored)), west)
	s.Expect(s.noted(west, "news")).To(Equal("kept"))
}
