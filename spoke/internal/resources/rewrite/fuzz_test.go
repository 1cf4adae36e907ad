package rewrite_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// FuzzBody takes an archived object, of any shape, through what a restore does to it.
func FuzzBody(f *testing.F) {
	for _, seed := range []string{
		`{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"annotations":{"a":"b"}},"spec":{"volumeName":"pv","storageClassName":"a","dataSourceRef":{"namespace":"a"}}}`,
		`{"apiVersion":"apps/v1","kind":"StatefulSet","spec":{"replicas":2,"ordinals":{"start":1},"volumeClaimTemplates":[{"metadata":{"name":"d"}}],"template":{"spec":{"volumes":[{"nfs":{}}]}}}}`,
		`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRoleBinding","subjects":[{"kind":"User","name":"system:serviceaccount:a:b"},{"kind":"ServiceAccount","namespace":"a"}]}`,
		`{"apiVersion":"v1","kind":"Service","metadata":{"finalizers":["a"],"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{}"}},"spec":{"ports":[{"port":1,"nodePort":2}]}}`,
		`{"apiVersion":"batch/v1","kind":"Job","metadata":{"labels":{"controller-uid":"a"}},"spec":{"selector":{}}}`,
		`{"apiVersion":"v1","kind":"Pod","spec":{"containers":[{"volumeMounts":[{"name":"kube-api-access-a"}]}]}}`,
	} {
		f.Add([]byte(seed))
	}
	names := map[string]string{"a": "b"}
	f.Fuzz(func(t *testing.T, body []byte) {
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON(body) != nil {
			return
		}
		live := object.DeepCopy()
		rewrite.Mapping{Namespaces: names, StorageClasses: names}.Apply(object)
		rewrite.Demote(object)
		rewrite.Unbind(object)
		rewrite.SharedDisks(object)
		rewrite.WrittenDisks(object)
		rewrite.Join(live, object)
		rewrite.Patch(live, object)
		rewrite.ReadBack(object, live)
		rewrite.Supplement(live, object)
		rewrite.ClaimNames(object)(func(string) bool { return false })
		if volume, _, _ := unstructured.NestedString(object.Object, "spec", "volumeName"); volume != "" {
			t.Fatalf("it still leads to the source's volume: %v", object)
		}
	})
}
