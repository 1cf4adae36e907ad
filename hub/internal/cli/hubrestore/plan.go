package hubrestore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/join"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
)

// maxConflictsNamed keeps a refusal readable.
const maxConflictsNamed = 10

// plan is all that a restore changes on the hub, in the order in which it does.
type plan struct {
	namespaces []string
	secrets    map[client.ObjectKey]map[string][]byte
	// admins become admin namespaces, and formerAdmins are marked as removed.
	admins, formerAdmins []string
	objects              []hubsave.Object
	// labelled are clusters that were registered already, with the saved labels that they lack.
	labelled []hubsave.Object
	// drills get their last results, unless they have run on this hub.
	drills []hubsave.Object
	// existing counts the objects that the hub has already.
	existing int
	// direct means that the survivor gets a direct link. Otherwise OCM links it.
	direct bool
	// missing says what the survivor could not give, and how to get it.
	missing []string
	// refused has, once the plan is applied, a line for each object that the hub has not taken.
	refused []string
}

// makePlan refuses a hub that has another object under a saved one's name. It leaves alone what an earlier run has created,
// since that may have been edited on purpose, as by a failover.
func makePlan(from *source, survivor holdings, hub target) (*plan, error) {
	p := &plan{secrets: map[client.ObjectKey]map[string][]byte{}}
	namespaces, registered := sets.New(from.Namespaces...).Insert(from.AdminNamespaces...), false
	var conflicts []string
	for _, object := range from.Objects {
		object.Annotations = maps.Clone(object.Annotations)
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, lifeboatv1.AnnotationRestoredFrom, string(from.Hub))
		existing, exists := hub.objects[object.Reference()]
		ours := existing.Annotations[lifeboatv1.AnnotationRestoredFrom] != ""
		if object.Spec == nil {
			if !exists {
				p.lack("%s has patches, so it is saved only in the buckets %q: run hub restore again from a cluster of its policy.", object.Reference(), object.Buckets)
			}
			continue
		}
		if exists && !ours && !isSame(object, existing) {
			conflicts = append(conflicts, object.Reference())
			continue
		}
		var err error
		switch namespaces.Insert(object.Namespace); object.GroupVersionKind() {
		case hubsave.KindCluster:
			namespaces.Insert(object.Name)
			p.addCluster(object, existing, survivor.Name)
			registered = registered || object.Name == survivor.Name
		case hubsave.KindBucket:
			err = p.addBucketSecrets(&object, existing, survivor, hub)
		case hubsave.KindApplication:
			// The application may have moved since the save was made.
			if live := survivor.live[keyOf(object)]; live != nil && live.Epoch.Number > object.Epoch {
				object.Annotations[dr.LastPrimaryAnnotation] = live.Cluster
			}
		case hubsave.KindDrill:
			if object.Drill != nil && (ours || !exists) {
				p.drills = append(p.drills, object)
			}
		}
		if err := errors.Join(err, p.checkOtherSecrets(object, hub)); err != nil {
			return nil, err
		}
		if exists {
			p.existing++
		} else {
			p.objects = append(p.objects, object)
		}
	}
	switch {
	case len(conflicts) > 0:
		return nil, refuse("the hub has other objects under saved names (%s): restore to a new hub, or delete those from this one", abridged(conflicts))
	case !registered:
		return nil, refuse("save %s has no cluster %s: restore from a cluster that the hub had then, or name a later save", from.Name, survivor.Name)
	}
	for key := range p.secrets {
		namespaces.Insert(key.Namespace)
	}
	decided := func(name string) bool { return name == hub.namespace || hub.grants[name] != "" }
	p.namespaces = sets.List(namespaces.Delete("").Difference(hub.namespaces))
	p.admins, p.formerAdmins = slices.DeleteFunc(slices.Clone(from.AdminNamespaces), decided), slices.DeleteFunc(slices.Clone(from.FormerAdminNamespaces), decided)
	return p, nil
}

func abridged(references []string) string {
	if more := len(references) - maxConflictsNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(references[:maxConflictsNamed], ", "), more)
	}
	return strings.Join(references, ", ")
}

func (p *plan) lack(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.missing, text) {
		p.missing = append(p.missing, text)
	}
}

// addCluster keeps the link of a cluster that has joined or registered with OCM already.
func (p *plan) addCluster(saved, existing hubsave.Object, survivor string) {
	linked := saved
	if existing.Name != "" {
		linked = existing
		saved.Labels = maps.Clone(saved.Labels)
		maps.DeleteFunc(saved.Labels, func(key, _ string) bool { return key == join.LinkLabel || metav1.HasLabel(existing.ObjectMeta, key) })
		if len(saved.Labels) > 0 && existing.Annotations[lifeboatv1.AnnotationRestoredFrom] == "" {
			p.labelled = append(p.labelled, saved)
		}
	}
	if saved.Name == survivor {
		p.direct = metav1.HasAnnotation(linked.ObjectMeta, lifeboatv1.AnnotationKubeconfigSecret)
	}
}

// isSame reports whether an object that someone else has created can stand for the saved one.
func isSame(saved, existing hubsave.Object) bool {
	switch saved.GroupVersionKind() {
	case hubsave.KindClusterSet:
		return true // OCM creates some itself.
	case hubsave.KindCluster:
		was, is := saved.Annotations[join.ClusterIDAnnotation], existing.Annotations[join.ClusterIDAnnotation]
		return was == "" || is == "" || was == is
	case hubsave.KindApplication:
		existing.Spec, _ = hubsave.WithoutRequests(existing.Spec) // The API server has taken it, so it is an object.
	}
	want := canonical(saved)
	return want != nil && bytes.Equal(want, canonical(existing))
}

// canonical spells a spec as its Go type does, whatever was left out or given as empty. It is nil if the spec does not fit that type.
func canonical(object hubsave.Object) []byte {
	scheme := runtime.NewScheme()
	if errors.Join(lifeboatv1.AddToScheme(scheme), dr.AddToScheme(scheme), appsv1.AddToScheme(scheme), clusterv1beta1.Install(scheme)) != nil {
		return nil
	}
	typed, err := scheme.New(object.GroupVersionKind())
	if err != nil || json.Unmarshal(fmt.Appendf(nil, `{"spec":%s}`, object.Spec), typed) != nil {
		return nil
	}
	text, _ := json.Marshal(typed) // It was JSON a moment ago.
	return text
}
