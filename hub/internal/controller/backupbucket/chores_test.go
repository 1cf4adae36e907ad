package backupbucket

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestANewKeeperErasesFailuresButNotTimes(t *testing.T) {
	done := new(metav1.Now())
	stored := []lifeboatv1.Chore{{Name: lifeboatv1.ChoreRetention, LastDone: done, Failure: "refused"}}
	reported := []lifeboatv1.Chore{{Name: lifeboatv1.ChoreRetention}, {Name: lifeboatv1.ChoreMaintenance, Failure: "damaged"}}
	NewWithT(t).Expect(merge(stored, reported)).To(Equal([]lifeboatv1.Chore{{Name: lifeboatv1.ChoreRetention, LastDone: done}, reported[1]}))
}
