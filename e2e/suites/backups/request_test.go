package backups

import (
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func ofApp(name string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func aHookWithoutAPodFailsUnlessItsWorkloadIsStopped(s *scene) {
	j := s.journal()
	s.stock("standard")
	flush := func(app string) backupChange {
		return hooked(lifeboatv1.Hook{Name: "flush", PodSelector: ofApp(app), Pre: j.run("say flushed")})
	}
	misspelt := s.backupEnds(s.startBackup("misspelt", flush("shlef")), partial)
	s.Expect(misspelt.Status.Message).To(ContainSubstring("hook flush did not run"))
	s.Expect(misspelt.Status.Progress.VolumesDone).To(BeEquivalentTo(1))

	s.scale(east, "shelf", 0)
	s.kubectl(east, "wait", "pod/"+shelfPod, "--for=delete", "--timeout=2m")
	s.backUp("stopped", flush("shelf"))
	s.Expect(j.said()).To(BeEmpty())
}

func aBackupNamesWhatItLacks(s *scene) {
	s.stock("standard")
	s.note(east, "local", "stays here")
	kinds := func(kinds ...string) backupChange {
		return func(b *lifeboatv1.Backup) { b.Spec.IncludedKinds = kinds }
	}
	s.Expect(s.backupEnds(s.startBackup("misspelt", kinds("ConfigMap", "Secrte")), partial).Status.Message).To(ContainSubstring("Secrte"))
	s.Expect(s.backupEnds(s.startBackup("empty", kinds("Secret")), failed).Status.Message).To(ContainSubstring("no object matches"))
	dataless := s.backupEnds(s.startBackup("dataless", kinds("StatefulSet")), partial)
	s.Expect(dataless.Status.Message).To(ContainSubstring("PVC " + shelfPVC))

	s.kubectl(east, "label", "pvc/"+shelfPVC, "configmap/local", lifeboatv1.LabelExclude+"=true")
	kept := s.backUp("excluded", func(b *lifeboatv1.Backup) { b.Spec.TTL = new(lifeboatv1.Duration("0s")) })
	s.Expect(kept.Status).To(And(HaveField("Progress.VolumesTotal", BeZero()), HaveField("ExpirationTime", BeNil())))
	s.restore(kept, west)
	s.awaitPod(west, shelfPod)
	s.Expect(s.files(west)).To(BeEmpty())
	s.Expect(s.noted(west, "local")).To(BeEmpty())
	s.Expect(s.tryRestore(dataless, west, partial).Message).To(ContainSubstring("the backup is PartiallyFailed"))
}

func aMisspeltRestoreWritesNothing(s *scene) {
	s.stock("standard")
	b := s.backUp("nightly", byAdmin)
	for typed, options := range map[string]lifeboatv1.RestoreOptions{
		"shpo":     {NamespaceMapping: map[string]string{"shpo": "copy"}},
		"standrad": {StorageClassMapping: map[string]string{"standard": "standrad"}},
	} {
		s.Expect(s.restoreEnds(s.startRestore(b, west, options), failed).Message).To(ContainSubstring(typed))
	}
	s.Expect(s.read(west, s.namespace())).To(Satisfy(apierrors.IsNotFound))

	s.Expect(s.tryRestore(b, east, partial).Message).To(ContainSubstring("its data was not restored"))
	objectsOnly := lifeboatv1.RestoreOptions{Filter: lifeboatv1.Filter{ExcludedKinds: []string{"PersistentVolumeClaim"}}}
	s.restoreEnds(s.startRestore(b, east, objectsOnly), completed)
	s.Expect(complaints(s.restoreEnds(s.startRestore(b, west, objectsOnly), partial))).To(ContainSubstring("blank volume"))
	s.nothingRuns(west)
}

func aDumpOverwritesOnlyOnRequest(s *scene) {
	j := s.journal()
	s.stock("standard")
	rows := filepath.Join(j.dir, "rows")
	write := func(text string) { s.must(os.WriteFile(rows, []byte(text), 0o600)) }
	write("monday")
	b := s.backUp("dump", func(b *lifeboatv1.Backup) {
		b.Spec.Database = &lifeboatv1.Database{Members: ofApp("shelf"), DumpCommand: j.run("cat rows").Command, LoadCommand: j.run("cat >rows").Command}
	})
	write("monday tuesday")
	s.Expect(s.tryRestore(b, east, failed).Message).To(ContainSubstring("existingResourcePolicy: Update"))
	s.Expect(os.ReadFile(rows)).To(BeEquivalentTo("monday tuesday"))
	s.load(b, east, completed)
	s.Expect(os.ReadFile(rows)).To(BeEquivalentTo("monday"))

	write("")
	s.restore(b, east)
	s.Expect(os.ReadFile(rows)).To(BeEquivalentTo("monday"))
}
