package hubloss

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

const guide = "runbooks/lost-hub.md"

// The files of a copy of the specs, as someone might keep them in Git.
const (
	namespacesFile   = "specs/1-namespaces.json"
	secretsFile      = "specs/2-secrets.json"
	keysFile         = "specs/3-keys.json"
	fleetFile        = "specs/4-fleet.json"
	applicationsFile = "specs/5-applications.json"
)

// saveSpecs returns a shell in whose directory those files are.
func (w *world) saveSpecs() *shell.Shell {
	sh := shell.New(w.t, w.Lab)
	files, namespaces := map[string][]unstructured.Unstructured{}, []string{east, west}
	for _, s := range w.apps {
		namespaces = append(namespaces, s.Namespace)
	}
	for file, what := range map[string][]string{
		namespacesFile:   append([]string{"namespaces"}, namespaces...),
		secretsFile:      {"secrets", "-n", lab.Namespace, "--field-selector", "type=" + string(corev1.SecretTypeOpaque)},
		fleetFile:        {"managedclustersets,managedclusters,backupbuckets,drclusters,drpolicies"},
		applicationsFile: {"placements,placementrules,drplacementcontrols", "-A"},
	} {
		text, err := w.Lab.Kubectl(w.t.Context(), lab.Hub, append([]string{"get", "-o", "json"}, what...)...).Output()
		w.must(err)
		var list unstructured.UnstructuredList
		w.must(list.UnmarshalJSON(text))
		for _, item := range list.Items {
			name, annotations := item.GetName(), item.GetAnnotations()
			delete(annotations, corev1.LastAppliedConfigAnnotation)
			delete(item.Object, "status")
			item.Object["metadata"] = metav1.ObjectMeta{Name: name, Namespace: item.GetNamespace(), Labels: item.GetLabels(), Annotations: annotations}
			if strings.HasPrefix(name, "lifeboat-key-") {
				files[keysFile] = append(files[keysFile], item)
			} else {
				files[file] = append(files[file], item)
			}
		}
	}
	w.must(os.Mkdir(filepath.Join(sh.Dir, "specs"), 0o700))
	for file, items := range files {
		var text []byte
		for _, item := range items {
			document, err := json.Marshal(item.Object)
			w.must(err)
			text = append(append(text, document...), '\n')
		}
		w.must(os.WriteFile(filepath.Join(sh.Dir, file), text, 0o600))
	}
	return sh
}

// applySpecs follows the guide with the copy in another shell's directory, which may belong to an earlier test.
func (w *world) applySpecs(saved *shell.Shell) {
	sh := shell.New(w.t, w.Lab)
	w.must(os.Symlink(filepath.Join(saved.Dir, "specs"), filepath.Join(sh.Dir, "specs")))
	sh.Follow(guide, "Apply your own copy")
}

func (w *world) wipe() { w.must(w.Lab.Wipe(w.t.Context(), lab.Hub)) }
