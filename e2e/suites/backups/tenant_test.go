package backups

import (
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func aTenantsBackupStaysInItsNamespace(s *scene) {
	other, j := s.in(s.Namespace+"-other"), s.journal()
	s.idle()
	other.idle()
	s.note(east, "own", "mine")
	other.note(east, "private", "theirs")
	theirs := other.backUp("nightly")

	for field, change := range map[string]backupChange{
		"spec.includedNamespaces":      func(b *lifeboatv1.Backup) { b.Spec.IncludedNamespaces = []string{other.Namespace} },
		"spec.includeClusterResources": func(b *lifeboatv1.Backup) { b.Spec.IncludeClusterResources = new(true) },
		"spec.imported":                importing(*theirs.Status.Stored),
	} {
		b := s.backupEnds(s.startBackup("reaching", change, cleaning(lifeboatv1.CleanDelete)), invalid)
		s.Expect(b.Status.Message).To(ContainSubstring(field))
		s.remove(hub, b)
	}
	s.Expect(other.recorded(theirs)).To(BeTrue())

	wide := s.backUp("wide", hooked(lifeboatv1.Hook{Name: "everywhere", Pre: j.run("say here")}), func(b *lifeboatv1.Backup) {
		b.Spec.IncludedNamespaces = []string{"*"}
	})
	s.Expect(wide.Status.Namespaces).To(ConsistOf(s.Namespace))
	s.Expect(j.said()).To(HaveLen(1))
	// An administrator's restore shows all that it holds.
	seen := s.backUp("seen", importing(*wide.Status.Stored), byAdmin)
	items := s.restoreEnds(s.startRestore(seen, west, lifeboatv1.RestoreOptions{DryRun: true}), completed).Result.Items
	s.Expect(items).To(ContainElement(HaveField("Name", "own")))
	s.Expect(items).To(HaveEach(Or(HaveField("Namespace", s.Namespace), And(HaveField("Kind", "Namespace"), HaveField("Name", s.Namespace)))))
}

func aTenantsRestoreStaysInItsNamespace(s *scene) {
	other := s.in(s.Namespace + "-other")
	s.note(east, "own", "mine")
	other.note(east, "private", "theirs")
	own, theirs := s.backUp("nightly"), other.backUp("theirs")

	into := lifeboatv1.RestoreOptions{NamespaceMapping: map[string]string{s.Namespace: other.Namespace}}
	s.Expect(s.restoreEnds(s.startRestore(own, east, into), invalid).Message).To(ContainSubstring("spec.namespaceMapping"))
	s.Expect(other.noted(east, "own")).To(BeEmpty())

	// Their backup's ID finds nothing among the tenant's own records, to restore or to delete.
	borrowed := s.startBackup("borrowed", cleaning(lifeboatv1.CleanDelete), importing(lifeboatv1.StoredBackup{Namespace: s.Namespace, ID: theirs.Status.Stored.ID}))
	s.tryRestore(borrowed, west, failed, invalid)
	s.remove(hub, borrowed)
	s.Expect(s.noted(west, "private")).To(BeEmpty())
	s.Expect(s.read(west, other.namespace())).To(Satisfy(apierrors.IsNotFound))
	other.restore(theirs, west)
	s.Expect(other.noted(west, "private")).To(Equal("theirs"))
}
