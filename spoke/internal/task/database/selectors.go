package database

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

var errPicksNothing = errors.New("picks no pod and no workload's pod template")

// selectors are a database's. One that is not set matches nothing.
type selectors struct {
	lifeboatv1.Database
	members, primary, secondary labels.Selector
}

func parseSelectors(spec lifeboatv1.Database) (selectors, error) {
	var failures error
	parse := func(field string, selector *metav1.LabelSelector) labels.Selector {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("correct database.%s: %w", field, err))
		}
		return parsed
	}
	s := selectors{spec, parse("members", &spec.Members), parse("primary", spec.Primary), parse("secondary", spec.Secondary)}
	return s, failures
}

// check fails with errPicksNothing for a selector that seems to be misspelt. A database may have no secondary, or its primary
// may be down, so a role that no member has is a mistake only while a ready member has no role.
func (s selectors) check(members []corev1.Pod, templates []podexec.Template) error {
	var known []labels.Set
	for _, template := range templates {
		if s.members.Matches(template.Labels) {
			known = append(known, template.Labels)
		}
	}
	var roleless []string
	for i := range members {
		set := labels.Set(members[i].Labels)
		if known = append(known, set); podexec.Ready(&members[i]) && !s.primary.Matches(set) && !s.secondary.Matches(set) {
			roleless = append(roleless, members[i].Name)
		}
	}
	if s.Primary == nil && len(roleless) > 0 {
		roleless = roleless[1:] // One of them is the primary.
	}
	unmatched := func(role labels.Selector) bool {
		return !slices.ContainsFunc(known, func(set labels.Set) bool { return role.Matches(set) })
	}
	const noRole = "database.%s %q %w, though member %s is ready and has no role: correct it, or narrow database.members"
	switch {
	case len(known) == 0:
		return fmt.Errorf("database.members %q %w: correct it, or deploy the database", s.members, errPicksNothing)
	case len(roleless) == 0:
	case s.Primary != nil && unmatched(s.primary):
		return fmt.Errorf(noRole, "primary", s.primary, errPicksNothing, roleless[0])
	case s.Secondary != nil && unmatched(s.secondary):
		return fmt.Errorf(noRole, "secondary", s.secondary, errPicksNothing, roleless[0])
	}
	return nil
}

// choose picks among running members: for a dump a ready secondary, else a ready primary, else none.
func (s selectors) choose(members []corev1.Pod, need Need) (*corev1.Pod, error) {
	var chosen *corev1.Pod
	for i := range members {
		pod, set := &members[i], labels.Set(members[i].Labels)
		switch {
		case pod.Namespace != members[0].Namespace:
			return nil, fmt.Errorf("database.members picks pods in the namespaces %s and %s: include only one", members[0].Namespace, pod.Namespace)
		case !podexec.Ready(pod):
		case need == ForDump && s.secondary.Matches(set):
			if chosen == nil || !s.secondary.Matches(labels.Set(chosen.Labels)) {
				chosen = pod
			}
		case chosen == nil && (s.primary.Matches(set) || s.Primary == nil && !s.secondary.Matches(set)):
			chosen = pod
		}
	}
	return chosen, nil
}
