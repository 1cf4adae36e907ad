package database

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
)

func member(name, role string, ready corev1.ConditionStatus) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"role": role}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
}

func role(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"role": name}}
}

func parsed(t *testing.T, spec lifeboatv1.Database) selectors {
	s, err := parseSelectors(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAMisspeltSelectorIsToldFromAMemberThatIsAway(t *testing.T) {
	primary, replica := member("primary", "primary", corev1.ConditionTrue), member("replica", "replica", corev1.ConditionTrue)
	arbiter, replicas := member("arbiter", "arbiter", corev1.ConditionTrue), []podexec.Template{{Labels: replica.Labels}}
	for name, c := range map[string]struct {
		primary, secondary *metav1.LabelSelector
		members            []corev1.Pod
		templates          []podexec.Template
		want               string
	}{
		"all is well":                {role("primary"), role("replica"), []corev1.Pod{arbiter, primary, replica}, nil, ""},
		"no members":                 {nil, nil, nil, nil, "database.members"},
		"scaled to zero":             {nil, nil, nil, replicas, ""},
		"no secondary today":         {role("primary"), role("replica"), []corev1.Pod{primary}, nil, ""},
		"secondaries scaled to zero": {role("primary"), role("replica"), []corev1.Pod{arbiter, primary}, replicas, ""},
		"the primary is down":        {role("primary"), role("replica"), []corev1.Pod{replica}, nil, ""},
		"a lone member":              {nil, role("replica"), []corev1.Pod{primary}, nil, ""},
		"a misspelt secondary":       {role("primary"), role("replika"), []corev1.Pod{primary, replica}, nil, "database.secondary"},
		"with no primary named":      {nil, role("replika"), []corev1.Pod{primary, replica}, nil, "database.secondary"},
		"a misspelt primary":         {role("primry"), role("replica"), []corev1.Pod{primary, replica}, nil, "database.primary"},
	} {
		var got string
		if err := parsed(t, lifeboatv1.Database{Primary: c.primary, Secondary: c.secondary}).check(c.members, c.templates); err != nil {
			got, _, _ = strings.Cut(err.Error(), " ")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestChoose(t *testing.T) {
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
			got, err := parsed(t, c.spec).choose(c.members, need)
			if err != nil || (got == nil) != (want == "") || (got != nil && got.Name != want) {
				t.Errorf("%s: the %s is %v, %v; want %q", name, need, got, err, want)
			}
		}
	}
	replica.Namespace = "other"
	if _, err := parsed(t, both).choose([]corev1.Pod{primary, replica}, ForDump); err == nil {
		t.Error("the members of two namespaces were taken for one database")
	}
}
