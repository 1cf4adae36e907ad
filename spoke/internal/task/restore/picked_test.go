package restore

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

func TestReplacingNothingNamesThePVCsToAdd(t *testing.T) {
	const (
		statefulSet = `{"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": {"replicas": 2000000000, "volumeClaimTemplates": [{"metadata": {"name": "data"}}]}}`
		pod         = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "files"}}]}}`
		claim       = `{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "files"}}`
		settings    = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "files"}}`
	)
	saved := map[types.NamespacedName]*backuprecord.Volume{{Namespace: "shop", Name: "data-db-0"}: {}, {Namespace: "shop", Name: "data-db-1"}: {}, {Namespace: "shop", Name: "files"}: {}}
	for _, test := range []struct {
		namespace, object string
		named             []string
		want              string
	}{
		{"shop", statefulSet, []string{"sts/db"}, "add pvc/data-db-0,pvc/data-db-1 to includedObjects"},
		{"shop", pod, []string{"pod/web"}, "add pvc/files to includedObjects"},
		{"shop", settings, nil, "widen them to take pvc/data-db-0,pvc/data-db-1,pvc/files,"},
		{"shop", claim, nil, ""},
		{"bank", claim, nil, "the backup has no PVC's data"},
	} {
		g, object, picked := NewWithT(t), &unstructured.Unstructured{}, pickedData{saved: saved, mounted: sets.New[string]()}
		g.Expect(object.UnmarshalJSON([]byte(test.object))).To(Succeed())
		picked.see(resources.Item{Ref: resources.Ref{Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Namespace: test.namespace, Name: object.GetName()}}, object)
		g.Expect(picked.found).To(Equal(test.want == ""), test.object)
		if !picked.found {
			g.Expect(picked.lack(lifeboatv1.RestoreOptions{IncludedObjects: test.named}, sets.New(test.namespace).Has)).To(ContainSubstring(test.want))
		}
	}
}
