package viewserver

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
)

func ordered(version string, generation, answered int64) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"kind": "Group", "status": map[string]any{"observedGeneration": answered}}}
	object.SetResourceVersion(version)
	object.SetGeneration(generation)
	return object
}

func TestOnlyAnUnansweredOrderIsPutOff(t *testing.T) {
	old, replaced := ordered("10", 1, 1), ordered("11", 2, 1)
	replaced.SetUID("another")
	for name, test := range map[string]struct {
		served, now *unstructured.Unstructured
		delayed     bool
	}{
		"a new spec":                         {old, ordered("11", 2, 1), true},
		"its answer":                         {old, ordered("12", 2, 2), false},
		"an answer to an order in between":   {old, ordered("13", 3, 2), false},
		"another object of that name":        {old, replaced, false},
		"an object that has gone":            {old, nil, false},
		"a view that is new to this server":  {nil, ordered("11", 2, 1), false},
		"a view restored from an older copy": {ordered("11", 2, 1), ordered("12", 3, 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, s, view := NewWithT(t), &server{}, &viewv1.ManagedClusterView{}
				s.patience(view, nil, test.served)
				g.Expect(show(view, nil, old)).To(Succeed())
				g.Expect(s.patience(view, old, test.now) > 0).To(Equal(test.delayed))
				time.Sleep(answerPatience)
				g.Expect(s.patience(view, old, test.now)).To(BeZero())
			})
		})
	}
}
