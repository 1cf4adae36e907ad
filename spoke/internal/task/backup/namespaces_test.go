package backup

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestPickNamespaces(t *testing.T) {
	live := []corev1.Namespace{
		{ObjectMeta: metav1.ObjectMeta{Name: "shop-cache", Labels: map[string]string{lifeboatv1.LabelExclude: "true"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "drill-1-bank", Labels: map[string]string{lifeboatv1.LabelDrill: "1"}}},
	}
	for _, name := range strings.Fields("bank shop shop-1 shop-scratch") {
		live = append(live, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	const refused = "refused"
	for name, c := range map[string]struct {
		includes, excludes, resolved, want string
		faults                             int
	}{
		"a name":                         {"shop", "", "shop", "shop", 0},
		"one that the hub has not seen":  {"shop-?", "", "", "shop-1", 0},
		"a pattern that matches nothing": {"shop shpo-*", "", "shop", "shop", 1},
		"a family with no member yet":    {"bank bank-*", "", "bank", "bank", 0},
		"nothing at all":                 {"shpo-*", "", "", refused, 0},
		"only a name that isn't there":   {"shpo", "", "shpo", refused, 0},
		"all excluded":                   {"shop", "*", "", refused, 0},
		"exclusions win":                 {"shop gone", "gone", "shop", "shop", 0},
		"an exclusion for another day":   {"shop-?", "shop-2 tmp", "shop-1", "shop-1", 0},
		"a misspelt exclusion":           {"shop-*", "shop-scrach", "shop-1 shop-scratch", refused, 0},
		"the label excludes":             {"shop-*", "shop-scratch", "shop-1 shop-cache", "shop-1", 0},
		"unless it is named":             {"shop-cache", "", "shop-cache", "shop-cache", 0},
		"a drill's copy is no match":     {"*bank", "", "bank", "bank", 0},
	} {
		order := lifeboatv1.BackupOrder{Namespaces: strings.Fields(c.resolved)}
		order.IncludedNamespaces, order.ExcludedNamespaces = strings.Fields(c.includes), strings.Fields(c.excludes)
		picked, faults, err := pickNamespaces(order, live)
		if err != nil {
			picked = []string{refused}
		}
		if strings.Join(picked, " ") != c.want || len(faults) != c.faults {
			t.Errorf("%s: got %q, %q, %v", name, picked, faults, err)
		}
	}
}
