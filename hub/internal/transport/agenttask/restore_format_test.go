package agenttask

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestAnOlderAgentGetsNoRestoreThatItWouldMisread(t *testing.T) {
	named, replacing := lifeboatv1.RestoreOptions{IncludedObjects: []string{"pvc/data"}}, lifeboatv1.RestoreOptions{ReplaceData: true}
	for name, test := range map[string]struct {
		format  int32
		options lifeboatv1.RestoreOptions
		refused bool
	}{
		"a whole backup": {}, "named objects": {0, named, true}, "a replacement": {0, replacing, true}, "this release": {lifeboatv1.RestoreFormat, named, false},
	} {
		agent := &lifeboatv1.ClusterAgentStatus{Heartbeat: new(metav1.NowMicro()), RestoreFormat: test.format}
		if fault := tooOldToRestore(agent, "east", &lifeboatv1.RestoreOrder{RestoreOptions: test.options}); (fault != "") != test.refused {
			t.Errorf("%s: got %q", name, fault)
		}
	}
}
