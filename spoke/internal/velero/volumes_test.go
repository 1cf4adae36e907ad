package velero

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestWhatBecomesOfAVolume(t *testing.T) {
	const (
		bound   = `{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"namespace":"shop","name":"data"},"spec":{"volumeName":"pv"}}`
		pending = `{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"namespace":"shop","name":"data"}}`
		optsOut = `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"shop","name":"web","annotations":{"backup.velero.io/backup-volumes-excludes":"d"}},
			"spec":{"volumes":[{"name":"d","persistentVolumeClaim":{"claimName":"data"}}]}}`
		ephemeral = `{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"namespace":"shop","name":"web-tmp",
			"ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"web","controller":true}]}}`
		done   = `{"phase":"Completed","snapshotID":"abc","progress":{"totalBytes":1}}`
		failed = `{"phase":"Failed","message":"no room"}`
	)
	ofPod := func(claim, uploader, status string) string {
		return fmt.Sprintf(`{"metadata":{"annotations":{"velero.io/pvc-name":%q}},"spec":{"pod":{"namespace":"shop","name":"web"},"volume":"d","uploaderType":%q},"status":%s}`,
			claim, uploader, status)
	}
	moved := func(claim, backup, mover string) string {
		return fmt.Sprintf(`{"apiVersion":"velero.io/v2alpha1","kind":"DataUpload","metadata":{"namespace":"velero","name":"u","labels":{"velero.io/backup-uid":%q}},
			"spec":{"sourceNamespace":"shop","sourcePVC":%q,"datamover":%q},"status":%s}`, backup, claim, mover, done)
	}
	for name, c := range map[string]struct {
		objects    []string
		podVolumes string
		native     int
		// With none of these the PVC comes back blank, as it was.
		manifest, missing, fault string
	}{
		"kopia":                    {objects: []string{bound}, podVolumes: ofPod("data", "kopia", done), manifest: "abc"},
		"a later try":              {objects: []string{bound}, podVolumes: ofPod("data", "kopia", failed) + "," + ofPod("data", "kopia", done), manifest: "abc"},
		"an earlier try":           {objects: []string{bound}, podVolumes: ofPod("data", "kopia", done) + "," + ofPod("data", "kopia", failed), manifest: "abc"},
		"failed":                   {objects: []string{bound}, podVolumes: ofPod("data", "kopia", failed), missing: "no room"},
		"restic":                   {objects: []string{bound}, podVolumes: ofPod("data", "restic", done), missing: "restic"},
		"before there was kopia":   {objects: []string{bound}, podVolumes: ofPod("data", "", done), missing: "restic"},
		"empty":                    {objects: []string{bound}, podVolumes: ofPod("data", "kopia", `{"phase":"Completed","message":"volume was empty"}`)},
		"no snapshot, not empty":   {objects: []string{bound}, podVolumes: ofPod("data", "kopia", `{"phase":"Completed"}`), missing: "names no snapshot"},
		"moved":                    {objects: []string{bound, moved("data", "uid", "")}, manifest: "abc"},
		"moved by another backup":  {objects: []string{bound, moved("data", "other", "")}, missing: "not its files"},
		"moved by another program": {objects: []string{bound, moved("data", "uid", "vendor")}, missing: "vendor"},
		"only the object":          {objects: []string{bound}, missing: "not its files"},
		"never bound":              {objects: []string{pending}},
		"opted out":                {objects: []string{bound, optsOut}, fault: "comes back blank"},
		"opted out for a snapshot": {objects: []string{bound, optsOut}, native: 1, missing: "storage provider"},
		"an emptyDir":              {podVolumes: ofPod("", "kopia", done), fault: "volume d of pod shop/web"},
		"an empty emptyDir":        {podVolumes: ofPod("", "kopia", `{"phase":"Completed","snapshotID":"abc"}`)},
		"files without their PVC":  {podVolumes: ofPod("data", "kopia", done), fault: "volume d of pod shop/web"},
		"an ephemeral volume":      {objects: []string{ephemeral, moved("web-tmp", "uid", "")}, fault: "volume web-tmp of pod shop/web"},
	} {
		t.Run(name, func(t *testing.T) {
			g, s, x := NewWithT(t), &summary{}, newIndex()
			s.UID, s.Status.NativeSnapshots = "uid", c.native
			g.Expect(json.Unmarshal([]byte("["+c.podVolumes+"]"), &s.podVolumes)).To(Succeed())
			for _, text := range c.objects {
				object, err := parse([]byte(text), "any")
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(x.add(object)).To(Succeed())
			}

			plan := planVolumes(s, x)

			if c.manifest+c.missing == "" {
				g.Expect(plan.volumes).To(BeEmpty())
			} else {
				g.Expect(plan.volumes["shop"]).To(HaveLen(1))
				g.Expect(plan.volumes["shop"][0].manifest).To(Equal(c.manifest))
				g.Expect(plan.volumes["shop"][0].Missing).To(ContainSubstring(c.missing))
			}
			if c.fault == "" {
				g.Expect(plan.faults).To(BeEmpty())
			} else {
				g.Expect(plan.faults).To(ConsistOf(ConsistOf(ContainSubstring(c.fault))))
			}
		})
	}
}
