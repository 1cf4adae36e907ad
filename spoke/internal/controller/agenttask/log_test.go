package agenttask

import (
	"bytes"
	"strings"
	"testing"

	"filippo.io/age"
	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

func TestALogGoesOnAfterEachRestart(t *testing.T) {
	g, task := NewWithT(t), &lifeboatv1.AgentTask{}
	g.Expect(newAttemptLog(task).seal()).To(BeEmpty(), "an older hub asks for no log")
	key, err := age.GenerateX25519Identity()
	g.Expect(err).NotTo(HaveOccurred())
	task.Annotations = map[string]string{lifeboatv1.AnnotationLogRecipient: key.Recipient().String()}
	for range lifeboatv1.MaxLoggedAttempts + 1 {
		log := newAttemptLog(task)
		task.Status.Log, task.Status.Attempts = log.seal(), task.Status.Attempts+1
		g.Expect(log.seal()).To(Equal(task.Status.Log), "an unchanged log causes no write")
	}
	var text strings.Builder
	for _, attempt := range task.Status.Log {
		g.Expect(download.Unseal(&text, bytes.NewReader(attempt.Sealed), key, lifeboatv1.MaxAttemptLog)).Error().NotTo(HaveOccurred())
	}
	g.Expect(text.String()).To(And(Not(ContainSubstring("attempt 1 ")), MatchRegexp(`(?s)attempt 2 .*restarted.*attempt 5 `)))
}
