package operations

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// This kills the hub manager, so it runs alone.
func TestAPlanMovesInWavesAcrossAHubRestart(t *testing.T) {
	ctx := t.Context()
	db, web := newDrillTarget(t, "planned-db", "mirrored"), newDrillTarget(t, "planned-web", "standard")
	web.Objects = &dr.KubeObjectProtection{}
	web.Expect(errors.Join(db.Deploy(ctx), web.Deploy(ctx))).To(Succeed())
	db.reach(app.Settled(dr.PhaseDeployed))
	web.reach(app.Settled(dr.PhaseDeployed))
	db.Expect(db.Hub.Patch(ctx, db.NewDRPC(), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"tier":"db"}}}`)))).To(Succeed())

	start := func(namespace string, spec lifeboatv1.DRPlanSpec) {
		spec.From, spec.Action = lab.East, lifeboatv1.PlanRelocate
		db.Expect(db.Hub.Create(ctx, &lifeboatv1.DRPlan{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "planned"}, Spec: spec})).To(Succeed())
	}
	await := func(namespace string, holds func(lifeboatv1.Phase) bool) lifeboatv1.DRPlanStatus {
		var plans lifeboatv1.DRPlanList
		err := app.Until(ctx, db.Hub, &plans, func() bool { return len(plans.Items) == 1 && holds(plans.Items[0].Status.Phase) }, app.Named(namespace, "planned"))
		db.Expect(err).NotTo(HaveOccurred(), "%+v", plans.Items)
		return plans.Items[0].Status
	}

	start(db.Namespace, lifeboatv1.DRPlanSpec{Namespaces: []string{"planned-w*"}})
	db.Expect(await(db.Namespace, lifeboatv1.Phase.Final).Applications).To(BeEmpty(), "a tenant's plan reached another namespace")

	start(lab.Namespace, lifeboatv1.DRPlanSpec{Namespaces: []string{"planned-*"}, Waves: []lifeboatv1.Wave{
		{Name: "data", Selector: metav1.LabelSelector{MatchLabels: map[string]string{"tier": "db"}}},
	}})
	await(lab.Namespace, func(phase lifeboatv1.Phase) bool { return phase != "" })
	db.Expect(errors.Join(db.Lab.Process(lab.Hub, lab.Lifeboat).Kill(), db.Lab.Start(ctx, lab.Hub))).To(Succeed())
	status := await(lab.Namespace, lifeboatv1.Phase.Final)
	db.Expect(status.Phase).To(Equal(lifeboatv1.PhaseCompleted), status.Message)
	db.Expect(status.Applications).To(HaveExactElements(HaveField("Name", db.Name), HaveField("Name", web.Name)))

	pod, err := db.AwaitPod(ctx, lab.West)
	db.Expect(err).NotTo(HaveOccurred())
	moved := web.reach(app.Is(dr.PhaseRelocated))
	web.Expect(moved.Status.ActionStartTime.Time).To(BeTemporally(">=", pod.CreationTimestamp.Time), "the second wave did not wait")
	web.Expect(moved.Generation).To(BeEquivalentTo(2))
}

func TestTheDrillAndPlanExamplesAreAccepted(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"drill.yaml", "plan.yaml"} {
		output, err := fleet.Lab.Kubectl(t.Context(), lab.Hub, "apply", "--dry-run=server", "--validate=strict", "--filename", fleet.Lab.Root().Deploy("examples", file)).CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v: %s", file, err, output)
		}
	}
}
