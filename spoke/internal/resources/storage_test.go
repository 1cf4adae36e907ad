package resources_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

func TestCheckStorageNamesAWorkloadThatCouldNotStart(t *testing.T) {
	g := NewWithT(t)
	var out bytes.Buffer
	w := archive.NewWriter(&out)
	template := map[string]any{"volumeClaimTemplate": map[string]any{"spec": map[string]any{"storageClassName": "gold"}}}
	g.Expect(w.Add(archive.Header{Item: resources.Item{Ref: resources.Ref{Kind: "Pod", Namespace: "shop", Name: "sorter"}, Version: "v1"}},
		map[string]any{"spec": map[string]any{"volumes": []any{map[string]any{"name": "scratch", "ephemeral": template}}}})).To(Succeed())
	g.Expect(w.Close(nil)).NotTo(BeEmpty())
	check := func(data []byte, class string) error {
		return resources.CheckStorage(bytes.NewReader(data), func() (pvc.Storage, error) {
			return pvc.Storage{Classes: []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: class}}}}, nil
		})
	}
	g.Expect(check(out.Bytes(), "gold")).To(Succeed())
	g.Expect(check(out.Bytes(), "silver")).To(And(MatchError(pvc.ErrNoStorage), MatchError(MatchRegexp(`sorter.*scratch.*"gold"`))))
	g.Expect(check(out.Bytes()[:out.Len()-5], "silver")).To(MatchError(archive.ErrDamaged), "damage comes first")
}
