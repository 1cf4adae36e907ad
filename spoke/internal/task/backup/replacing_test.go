package backup

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestABackupDuringAReplacementIsAFault(t *testing.T) {
	stopped := func(name, by string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"copy.lifeboat.io/" + by: "stopped"}}}
	}
	var b Backup
	b.Live = fake.NewClientBuilder().WithObjects(stopped("shop", "restore-1"), stopped("wiki", "12de7203be1c"), stopped("other", "restore-2")).Build()
	b.Order.Namespaces = []string{"shop", "wiki"}
	NewWithT(t).Expect(b.replacingFaults(t.Context())).To(HaveExactElements(ContainSubstring("namespace shop")))
}
