package backups

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func whatWasWrittenForVeleroWorks(s *scene) {
	st, server := s.newStore(s.Namespace, lab.Namespace), s.Lab.Store(west)
	secret := &corev1.Secret{ObjectMeta: s.meta("cloud-credentials"), StringData: map[string]string{
		"cloud": fmt.Sprintf("[default]\r\naws_access_key_id=a\r\naws_secret_access_key=b\r\n[west]\r\naws_access_key_id = %s\r\naws_secret_access_key = \"%s\"\r\n", server.AccessKey, server.SecretKey),
	}}
	s.create(hub, secret)
	st.object.Spec.SecretRef, st.object.Spec.CredentialsFile.Profile = lifeboatv1.SecretReference{Namespace: secret.Namespace, Name: secret.Name}, "west"
	st.attach()

	j := s.journal()
	s.stock("standard")
	s.note(east, "local", "stays here")
	annotate := func(annotations ...string) {
		s.kubectl(east, append([]string{"annotate", "--overwrite", "pod/" + shelfPod}, annotations...)...)
	}
	command := func(phase, script string) string {
		encoded, err := json.Marshal(j.run(script).Command)
		s.must(err)
		return phase + ".hook.backup.velero.io/command=" + string(encoded)
	}
	annotate(command("pre", "say freeze; exit 1"), command("post", "say thaw"))
	s.Expect(s.backupEnds(s.startBackup("fails"), failed).Status.Message).To(ContainSubstring("Velero's annotations"))
	annotate("pre.hook.backup.velero.io/on-error=Continue")
	s.Expect(s.backupEnds(s.startBackup("continues"), partial).Status.Progress.VolumesDone).To(BeEquivalentTo(1))

	annotate(command("pre", "say freeze"), "backup.velero.io/backup-volumes-excludes=cache, data", "post.hook.restore.velero.io/command=load")
	s.kubectl(east, "label", "configmap/local", lifeboatv1.LabelVeleroExclude+"=true")
	b := s.backUp("excludes")
	s.Expect(j.said()).To(Equal([]string{"freeze", "thaw", "freeze", "thaw", "freeze", "thaw"}))
	s.Expect(b.Status.Warnings).To(ContainElements(ContainSubstring(shelfPVC+" is left out"), ContainSubstring("local is left out"), ContainSubstring("restore hook")))
	s.Expect(s.tryRestore(b, west, partial).Message).To(ContainSubstring("post.hook.restore.velero.io/command"))
	s.awaitPod(west, shelfPod)
	s.Expect(s.files(west)).To(BeEmpty())
	s.Expect(s.noted(west, "local")).To(BeEmpty())
}
