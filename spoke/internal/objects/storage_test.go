package objects_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/binding"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/objects"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/objects/archive"
)

func TestCheckStorageNamesAWorkloadThatCouldNotStart(t *testing.T) {
	g := NewWithT(t)
	var out bytes.Buffer
	w := archive.NewWriter(&out)
	template := map[string]any{"volumeClaimTemplate": map[string]any{"spec": map[string]any{"storageClassName": "gold"}}}
	g.Expect(w.Add(archive.Header{Item: objects.Item{Ref: objects.Ref{Kind: "Pod", Namespace: "shop", Name: "sorter"}, Version: "v1"}},
		map[string]any{"spec": map[string]any{"volumes": []any{map[string]any{"name": "scratch", "ephemeral": template}}}})).To(Succeed())
	g.Expect(w.Close(nil)).NotTo(BeEmpty())
	check := func(data []byte, class string) error {
		return objects.CheckStorage(bytes.NewReader(data), func() (binding.Storage, error) {
			return binding.Storage{Classes: []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: class}}}}, nil
		})
	}
	g.Expect(check(out.Bytes(), "gold")).To(Succeed())
	g.Expect(check(out.Bytes(), "silver")).To(And(MatchError(binding.ErrNoStorage), MatchError(MatchRegexp(`sorter.*scratch.*"gold"`))))
	g.Expect(check(out.Bytes()[:out.Len()-5], "silver")).To(MatchError(archive.ErrDamaged), "damage comes first")
}
