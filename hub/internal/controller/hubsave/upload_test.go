package hubsave

import (
	"crypto/ed25519"
	"testing"
	"time"

	"filippo.io/age"
	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestSavesComeAtOnceUntilChangesGoOn(t *testing.T) {
	g, now, bucket := NewWithT(t), time.Now(), &lifeboatv1.BackupBucket{}
	reader, _ := age.GenerateX25519Identity()
	objects, sites := snapshot{asOf: now}, []site{{agent: agent{PublicKey: reader.Recipient().String()}}, {agent: agent{PublicKey: "malformed"}}}
	_, objects.identity.Key, _ = ed25519.GenerateKey(nil)
	upload, last := new(uploads).of("east"), ""
	for range burst {
		objects.sum[0]++
		objects.asOf = objects.asOf.Add(-time.Hour)
		for range 2 { // The second is a reconcile after a conflict.
			g.Expect(upload.prepare(objects, bucket, sites, now)).To(BeZero())
		}
		g.Expect(upload.version.Name > last).To(BeTrue(), "a name went back with the clock")
		last, bucket.Status.HubSave.Stored = upload.version.Name, upload.version.DeepCopy()
	}
	objects.sum[0]++
	g.Expect(upload.prepare(objects, bucket, sites, now)).To(BeNumerically("~", pauseFor(1), time.Millisecond))
	g.Expect(upload.prepare(objects, bucket, sites, now.Add(pauseFor(1)+time.Millisecond))).To(BeZero())
}

func TestASaveThatWasCutShortMakesTheLastOneOutdated(t *testing.T) {
	status := lifeboatv1.HubSaveStatus{Stored: &lifeboatv1.HubSaveVersion{Digest: "a"}, Writing: &lifeboatv1.HubSaveVersion{Digest: "b"}, PartsWritten: 1}
	dropUnfinished(&status, &upload{}, "a")
	NewWithT(t).Expect(status).To(Equal(lifeboatv1.HubSaveStatus{Stored: &lifeboatv1.HubSaveVersion{}}))
}

func TestWhoWritesASave(t *testing.T) {
	g, bucket := NewWithT(t), &lifeboatv1.BackupBucket{}
	bucket.Name, bucket.Status.Keeper = "vault", &lifeboatv1.Assignment{Cluster: "west"}
	able := agent{StoresHubSaves: true, Hubs: []lifeboatv1.HubID{"own"}, Usable: []string{"vault"}}
	for want, west := range map[string]bool{"west": true, "east": false} {
		writer, _ := chooseWriter(bucket, []site{{able, "east", true}, {able, "west", west}}, "own")
		g.Expect(writer).To(Equal(want))
	}
	for reason, only := range map[string]agent{"AgentTooOld": {Usable: able.Usable}, "Waiting": {StoresHubSaves: true, Usable: able.Usable}} {
		writer, why := chooseWriter(bucket, []site{{only, "east", true}}, "own")
		g.Expect([]string{writer, why.Reason}).To(HaveExactElements("", reason))
	}
}

func TestAPolicyThatComesIntoForceIsSaved(t *testing.T) {
	under := func(policy string) inputs {
		return inputsOf(&dr.DRPlacementControl{Status: dr.DRPlacementControlStatus{Protection: &dr.Protection{Policy: policy}}})
	}
	NewWithT(t).Expect(under("hourly")).NotTo(Equal(under("brisk")))
}
