package everyday

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// useWiki returns the application that the manual's pages deploy, and removes it after the test. Only one test can have it at a time.
func useWiki(t *testing.T) *app.App {
	wiki := fleet.New("wiki")
	wiki.WithoutGitOps()
	t.Cleanup(func() { removeWiki(t, wiki) })
	return wiki
}

// removeWiki also deletes the points, which the next wiki would otherwise have to adopt.
func removeWiki(t *testing.T, wiki *app.App) {
	g, ctx := NewWithT(t), context.WithoutCancel(t.Context())
	g.Expect(wiki.Unprotect(ctx)).To(Succeed())
	g.Expect(wiki.AwaitUnprotected(ctx)).To(Succeed())
	g.Expect(fleet.Hub.Delete(ctx, wiki.NewPlacement())).To(Succeed())
	for _, site := range []string{lab.East, lab.West} {
		g.Expect(fleet.Lab.Kubectl(ctx, site, "delete", "namespace", wiki.Namespace, "--ignore-not-found", "--wait=false").Run()).To(Succeed())
		g.Expect(os.RemoveAll(filepath.Join(fleet.Lab.Store(site).BucketDir(lab.Bucket), "lifeboat/v1", lab.Namespace, "points", wiki.Name))).To(Succeed())
	}
	for _, site := range []string{lab.East, lab.West} {
		var namespaces corev1.NamespaceList
		g.Expect(app.Until(ctx, fleet.Client(site), &namespaces, func() bool { return len(namespaces.Items) == 0 }, app.Named("", wiki.Namespace))).To(Succeed())
	}
}
