package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	cmpdiff "github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
)

var update = flag.Bool("update", false, "Write the golden files")

// scene is a command line against testdata/hub.yaml. While it runs, the hub manager's part is played from a script.
type scene struct {
	line string
	// typed makes standard input a terminal with this on it.
	typed string
	// manager has lines of KIND NAMESPACE/NAME PATCH, applied one after the other with a pause before each.
	manager []string
	// earlier is such a line, applied before the command begins.
	earlier string
	// stopped means that the hub manager does not renew its lease, and tenant that clusters may not be listed.
	stopped, tenant bool
}

// golden compares the scenes' transcripts with a file. Each shows the output, every write to the hub, and the exit code.
func golden(t *testing.T, scenes ...scene) {
	var all strings.Builder
	for _, scene := range scenes {
		synctest.Test(t, func(t *testing.T) { all.WriteString(scene.play(t)) })
	}
	g, path := NewWithT(t), filepath.Join("testdata", strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))+".txt")
	if *update {
		g.Expect(os.WriteFile(path, []byte(all.String()), 0o644)).To(Succeed())
	}
	want, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cmpdiff.Diff(string(want), all.String())).To(BeEmpty(), "if this is meant, run the test with -update")
}

func (s scene) play(t *testing.T) string {
	var screen strings.Builder
	fmt.Fprintf(&screen, "$ kubectl lifeboat %s\n", s.line)
	hub, keyboard := newHub(t), strings.NewReader(s.typed)
	root := newRootCommand(plugin{
		flags: genericclioptions.NewConfigFlags(false),
		connect: func(flags *genericclioptions.ConfigFlags) (client.Client, string, error) {
			return recorded(s.seenAs(hub), &screen), cmp.Or(*flags.Namespace, "shop"), nil
		},
		isTerminal: func(stream any) bool { return s.typed != "" && stream == keyboard },
	})
	root.SetArgs(strings.Fields(s.line))
	root.SetIn(keyboard)
	root.SetOut(&screen)
	root.SetErr(&screen)
	if s.earlier != "" {
		NewWithT(t).Expect(scene{manager: []string{s.earlier}}.manage(t.Context(), hub)).To(Succeed())
	}
	played := make(chan error)
	go func() { played <- s.manage(t.Context(), hub) }()
	code := execute(t.Context(), root)
	NewWithT(t).Expect(<-played).To(Succeed(), s.line)
	return fmt.Sprintf("%s[exit %d]\n\n", screen.String(), code)
}

func (s scene) manage(ctx context.Context, hub client.Client) error {
	for _, step := range s.manager {
		time.Sleep(1300 * time.Millisecond) // on the bubble's clock
		words, object := strings.SplitN(step, " ", 3), &unstructured.Unstructured{}
		if object.SetGroupVersionKind(lifeboatv1.GroupVersion.WithKind(words[0])); words[0] == "drpc" {
			object.SetGroupVersionKind(dr.GroupVersion.WithKind("DRPlacementControl"))
		}
		namespace, name, _ := strings.Cut(words[1], "/")
		object.SetNamespace(namespace)
		object.SetName(name)
		patch, err := yaml.YAMLToJSON([]byte(words[2]))
		if err := cmp.Or(err, hub.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))); err != nil {
			return err
		}
	}
	return nil
}

// seenAs renews the hub manager's lease whenever it is read, and refuses a tenant the clusters.
func (s scene) seenAs(hub client.WithWatch) client.WithWatch {
	return interceptor.NewClient(hub, interceptor.Funcs{
		Get: func(ctx context.Context, hub client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
			err := hub.Get(ctx, key, object, options...)
			if lease, is := object.(*coordinationv1.Lease); is && !s.stopped {
				lease.Spec.RenewTime = new(metav1.NowMicro())
			}
			return err
		},
		List: func(ctx context.Context, hub client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if _, is := list.(*clusterv1.ManagedClusterList); is && s.tenant {
				return apierrors.NewForbidden(schema.GroupResource{Resource: "managedclusters"}, "", errors.New("a tenant"))
			}
			return hub.List(ctx, list, options...)
		},
	})
}

func newHub(t *testing.T) client.WithWatch {
	text, readErr := os.ReadFile("testdata/hub.yaml")
	objects, decodeErr := deploy.Decode(text)
	scheme, schemeErr := newScheme()
	NewWithT(t).Expect(errors.Join(readErr, decodeErr, schemeErr)).To(Succeed())
	builder := fake.NewClientBuilder().WithScheme(scheme).WithIndex(&corev1.Event{}, "involvedObject.uid", func(event client.Object) []string {
		return []string{string(event.(*corev1.Event).InvolvedObject.UID)}
	})
	for _, object := range objects {
		builder.WithObjects(object)
	}
	return builder.Build()
}

// recorded notes each write, and gives objects the names and generations that an API server would.
func recorded(hub client.WithWatch, screen io.Writer) client.Client {
	note := func(verb string, object client.Object, body []byte) {
		kind, _ := hub.GroupVersionKindFor(object)
		_, _ = fmt.Fprintf(screen, "  > %s\n", joined(" ", verb, kind.Kind, object.GetNamespace()+"/"+object.GetName(), string(body)))
	}
	return interceptor.NewClient(hub, interceptor.Funcs{
		Create: func(ctx context.Context, hub client.WithWatch, object client.Object, options ...client.CreateOption) error {
			if object.GetName() == "" {
				object.SetName(object.GetGenerateName() + "x")
			}
			if len(new(client.CreateOptions).ApplyOptions(options).DryRun) > 0 {
				return nil
			}
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			body, _ := json.Marshal(fields["spec"])
			note("create", object, body)
			object.SetGeneration(1)
			object.SetCreationTimestamp(metav1.Now())
			return cmp.Or(err, hub.Create(ctx, object))
		},
		Patch: func(ctx context.Context, hub client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
			body, err := patch.Data(object)
			if note("patch", object, body); bytes.Contains(body, []byte(`"spec"`)) {
				object.SetGeneration(object.GetGeneration() + 1)
			}
			return cmp.Or(err, hub.Patch(ctx, object, patch))
		},
		Delete: func(ctx context.Context, hub client.WithWatch, object client.Object, _ ...client.DeleteOption) error {
			note("delete", object, nil)
			return hub.Delete(ctx, object)
		},
	})
}
