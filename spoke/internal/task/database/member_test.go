package database

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func member(name, role string, ready corev1.ConditionStatus) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"role": role}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func TestChoose(t *testing.T) {
	role := func(name string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"role": name}}
	}
	var (
		both          = lifeboatv1.Database{Primary: role("primary"), Secondary: role("replica")}
		onlySecondary = lifeboatv1.Database{Secondary: role("replica")}
		primary       = member("primary", "primary", corev1.ConditionTrue)
		replica       = member("replica", "replica", corev1.ConditionTrue)
		second        = member("second", "replica", corev1.ConditionTrue)
		arbiter       = member("arbiter", "arbiter", corev1.ConditionTrue)
		sickReplica   = member("sick", "replica", corev1.ConditionFalse)
		sickPrimary   = member("sick", "primary", corev1.ConditionFalse)
	)
	for name, c := range map[string]struct {
		spec       lifeboatv1.Database
		members    []corev1.Pod
		dump, load string
	}{
		"the first ready secondary":     {both, []corev1.Pod{primary, sickReplica, replica, second}, "replica", "primary"},
		"whatever the order":            {both, []corev1.Pod{replica, primary}, "replica", "primary"},
		"else the primary":              {both, []corev1.Pod{arbiter, sickReplica, primary}, "primary", "primary"},
		"a load needs the primary":      {both, []corev1.Pod{sickPrimary, replica}, "replica", ""},
		"nobody of another role":        {both, []corev1.Pod{arbiter, sickPrimary}, "", ""},
		"no members":                    {both, nil, "", ""},
		"a primary is not a secondary":  {onlySecondary, []corev1.Pod{replica, arbiter}, "replica", "arbiter"},
		"without roles any that's well": {lifeboatv1.Database{}, []corev1.Pod{sickPrimary, replica}, "replica", "replica"},
	} {
		for need, want := range map[Need]string{ForDump: c.dump, ForLoad: c.load} {
			got, err := choose(c.spec, c.members, need)
			if err != nil || (got == nil) != (want == "") || (got != nil && got.Name != want) {
				t.Errorf("%s: the %s is %v, %v; want %q", name, need, got, err, want)
			}
		}
	}
	replica.Namespace = "other"
	if _, err := choose(both, []corev1.Pod{primary, replica}, ForDump); err == nil {
		t.Error("the members of two namespaces were taken for one database")
	}
}
