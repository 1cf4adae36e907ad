package resources_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/cluster"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

var (
	// The tests share two clusters, which start when first needed.
	east, west = sync.OnceValues(startCluster), sync.OnceValues(startCluster)
	stops      []func() error
	stopsLock  sync.Mutex
)

func startCluster() (*cluster.Cluster, error) {
	dir, err := os.MkdirTemp("", "objects")
	if err != nil {
		return nil, err
	}
	c, stop, err := cluster.Run(context.Background(), dir, cluster.Options{Controllers: true})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	stopsLock.Lock()
	defer stopsLock.Unlock()
	stops = append(stops, func() error { return errors.Join(stop(), os.RemoveAll(dir)) })
	return c, nil
}

func TestMain(m *testing.M) {
	code := m.Run()
	for _, stop := range stops {
		if err := stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// site is a cluster with an engine whose requests are noted.
type site struct {
	*WithT
	t       testing.TB
	cluster *cluster.Cluster
	api     client.Client
	engine  *resources.Engine

	lock     sync.Mutex
	requests []string
	// refuse, if set, fails a request with that status.
	refuse func(*http.Request) int
}

func newSite(t testing.TB, start func() (*cluster.Cluster, error)) *site {
	needs.Lab(t)
	s := &site{WithT: NewWithT(t), t: t}
	s.SetDefaultEventuallyTimeout(time.Minute)
	s.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	var err error
	s.cluster, err = start()
	s.Expect(err).To(Succeed())
	s.api, err = client.New(s.cluster.Config(), client.Options{})
	s.Expect(err).To(Succeed())
	config := s.cluster.Config()
	cluster.Tap(config, s.see)
	s.engine, err = resources.New(config)
	s.Expect(err).To(Succeed())
	return s
}

func (s *site) see(r *http.Request) (status int) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.refuse != nil {
		status = s.refuse(r)
	}
	if !r.URL.Query().Has("dryRun") {
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	}
	return status
}

// apply takes YAML in which NS stands for the namespace.
func (s *site) apply(namespace string, documents ...string) {
	s.t.Helper()
	text := strings.ReplaceAll(strings.Join(documents, "\n---\n"), "NS", namespace)
	s.Eventually(func() error { return s.cluster.ApplyYAML(s.t.Context(), []byte(text)) }).Should(Succeed())
}

const namespaceYAML = `{apiVersion: v1, kind: Namespace, metadata: {name: NS}}`

// deployShop returns once the controllers have made all that they will.
func (s *site) deployShop(namespace string) {
	text, err := os.ReadFile("testdata/shop.yaml")
	s.Expect(err).To(Succeed())
	s.apply(namespace, string(text))
	s.awaitShop(namespace)
}

func (s *site) awaitShop(namespace string) {
	s.t.Helper()
	s.Eventually(func() []unstructured.Unstructured { return s.list("v1", "Pod", namespace) }).Should(HaveLen(5))
	s.Eventually(func() []metav1.OwnerReference {
		return s.get("v1", "PersistentVolumeClaim", namespace, "data-db-0").GetOwnerReferences()
	}).Should(HaveLen(1))
	s.Eventually(func() map[string]string { return s.get("apps/v1", "Deployment", namespace, "web").GetAnnotations() }).ShouldNot(BeEmpty())
}

// get returns nil for an object that does not exist.
func (s *site) get(version, kind, namespace, name string) *unstructured.Unstructured {
	s.t.Helper()
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": version, "kind": kind}}
	err := s.api.Get(s.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
	if s.Expect(client.IgnoreNotFound(err)).To(Succeed()); err != nil {
		return nil
	}
	return object
}

func (s *site) list(version, kind, namespace string) []unstructured.Unstructured {
	s.t.Helper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": version, "kind": kind + "List"}}
	s.Expect(s.api.List(s.t.Context(), list, client.InNamespace(namespace))).To(Succeed())
	return list.Items
}

type backup struct {
	resources.Captured
	data []byte
}

func (b backup) open(context.Context) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(b.data)), nil
}

func (s *site) capture(selection resources.Selection) backup {
	s.t.Helper()
	var out bytes.Buffer
	captured, err := s.engine.Capture(s.t.Context(), &out, selection)
	s.Expect(err).To(Succeed())
	return backup{captured, out.Bytes()}
}

// forge writes an archive that no capture would.
func (s *site) forge(items ...resources.Item) backup {
	var out bytes.Buffer
	w := archive.NewWriter(&out)
	for _, item := range items {
		item.Version = "v1"
		body := map[string]any{"metadata": map[string]any{"namespace": "default", "name": "elsewhere"}}
		s.Expect(w.Add(archive.Header{Item: item}, body)).To(Succeed())
	}
	s.Expect(w.Close(nil)).NotTo(BeEmpty())
	return backup{data: out.Bytes()}
}

func (s *site) contents(b backup) []string {
	var names []string
	s.Expect(archive.Walk(bytes.NewReader(b.data), func(_ int, item archive.Header, _ []byte) { names = append(names, item.Kind+" "+item.Name) })).Error().To(Succeed())
	return names
}

func (s *site) restore(b backup, options resources.Options) resources.Restored {
	s.t.Helper()
	if options.Volumes == nil {
		options.Volumes = s.createClaims
	}
	restored, err := s.engine.Restore(s.t.Context(), b.open, options)
	s.Expect(err).To(Succeed())
	return restored
}

func (s *site) createClaims(ctx context.Context, claims []resources.Claim) (outcomes []resources.Outcome) {
	for _, claim := range claims {
		verdict := v1alpha1.VerdictSkipped
		if claim.Existing == nil {
			verdict = v1alpha1.VerdictCreated
			s.Expect(s.api.Create(ctx, claim.PVC)).To(Succeed())
		}
		outcomes = append(outcomes, resources.Outcome{Verdict: verdict})
	}
	return outcomes
}

func (s *site) configMap(namespace, name string, owners ...metav1.OwnerReference) metav1.OwnerReference {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, OwnerReferences: owners}}
	s.Expect(s.api.Create(s.t.Context(), object)).To(Succeed())
	return metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: object.UID}
}

func of(namespaces ...string) resources.Selection { return resources.Selection{Namespaces: namespaces} }

func mapped(from, to string) resources.Options {
	return resources.Options{RestoreOptions: v1alpha1.RestoreOptions{NamespaceMapping: map[string]string{from: to}}}
}

func field(object *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

// verdicts read as in "Created ConfigMap settings: the reason".
func verdicts(restored resources.Restored) (lines []string) {
	for _, item := range restored.Items {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", item.Verdict, item.Kind, item.Name, item.Reason), ": "))
	}
	return lines
}
