package velero

import (
	"archive/tar"
	"bytes"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// tarOf takes paths and contents in turn.
func tarOf(t *testing.T, files ...string) []byte {
	var packed bytes.Buffer
	g, out := NewWithT(t), tar.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		g.Expect(out.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))})).To(Succeed())
		g.Expect(out.Write([]byte(files[i+1]))).Error().NotTo(HaveOccurred())
	}
	g.Expect(out.Close()).To(Succeed())
	return packed.Bytes()
}

func objectOf(apiVersion, kind, namespace, name string) string {
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"namespace":%q,"name":%q}}`, apiVersion, kind, namespace, name)
}

func TestATarballBecomesAnArchiveInItsOrder(t *testing.T) {
	g, x := NewWithT(t), newIndex()
	const crd, rbac = "apiextensions.k8s.io/v1", "rbac.authorization.k8s.io/v1"
	tarball := tarOf(t,
		"metadata/version", "1.1.0",
		"resources/customresourcedefinitions.apiextensions.k8s.io/cluster/a.json", objectOf(crd, "CustomResourceDefinition", "", "toys.example.test"),
		"resources/customresourcedefinitions.apiextensions.k8s.io/cluster/b.json", objectOf(crd, "CustomResourceDefinition", "", "volumesnapshots.snapshot.storage.k8s.io"),
		"resources/clusterroles.rbac.authorization.k8s.io/cluster/r.json", objectOf(rbac, "ClusterRole", "", "r"),
		"resources/clusterrolebindings.rbac.authorization.k8s.io/cluster/b.json", objectOf(rbac, "ClusterRoleBinding", "", "b"),
		"resources/namespaces/cluster/shop.json", objectOf("v1", "Namespace", "", "shop"),
		"resources/toys.example.test/v1/namespaces/shop/ball.json", objectOf("example.test/v1", "Toy", "shop", "ball"),
		"resources/toys.example.test/namespaces/shop/ball.json", objectOf("example.test/v2", "Toy", "shop", "ball"),
		"resources/toys.example.test/v2-preferredversion/namespaces/shop/ball.json", objectOf("example.test/v2", "Toy", "shop", "ball"),
		"resources/toys.example.test/namespaces/shop/again.json", objectOf("example.test/v3", "Toy", "shop", "ball"),
		"resources/restores.velero.io/namespaces/shop/again.json", objectOf("velero.io/v1", "Restore", "shop", "again"),
		"resources/nodes/cluster/n.json", objectOf("v1", "Node", "", "n"),
		"../elsewhere.json", "not read",
	)
	var converted bytes.Buffer
	c := converter{index: x, out: archive.NewWriter(&converted)}

	g.Expect(walk(bytes.NewReader(tarball), x.add)).To(Succeed())
	g.Expect(walk(bytes.NewReader(tarball), c.addNamespaced)).To(Succeed())
	g.Expect(c.finish()).To(Succeed())

	var got []string
	g.Expect(archive.Walk(&converted, func(_ int, h archive.Header, _ []byte) {
		got = append(got, fmt.Sprint(h.Kind, " ", h.Version, " ", h.Name, " ", h.Dependency))
	})).To(BeEmpty())
	g.Expect(got).To(Equal([]string{
		"Toy v2 ball false", "Namespace v1 shop false", "ClusterRoleBinding v1 b true", "ClusterRole v1 r true", "CustomResourceDefinition v1 toys.example.test true",
	}))
}

func TestAMalformedObjectIsRefusedUnquoted(t *testing.T) {
	for content, cause := range map[string]string{
		`{"data": hunter2`: "not a JSON object",
		`null`:             "no valid kind",
		objectOf("v1", "Secret", "../other", "a"): "no valid kind",
		objectOf("v1", "Secret", "shop", "a/b"):   "no valid kind",
		strings.Repeat(" ", archive.MaxLine):      "larger than 16 MiB",
	} {
		err := walk(bytes.NewReader(tarOf(t, "resources/secrets/namespaces/shop/a.json", content)), newIndex().add)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))))
	}
}
