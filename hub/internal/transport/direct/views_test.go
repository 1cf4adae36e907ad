package direct

import (
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

func (x *trial) watch(scope viewv1.ViewScope) {
	x.t.Helper()
	x.Eventually(func() error { return ocm.Watch(x.t.Context(), x.admin, x.channel, scope) }).Should(Succeed())
}

func (x *trial) watchGroup() {
	x.watch(viewv1.ViewScope{Group: ramendrv1.GroupVersion.Group, Resource: "volumereplicationgroups", Namespace: x.app, Name: "shop"})
}

func (x *trial) answer() (ocm.Answer, error) {
	return ocm.Read(x.t.Context(), x.admin, x.channel, &ramendrv1.VolumeReplicationGroup{})
}

func (x *trial) viewed() (*ramendrv1.VolumeReplicationGroup, error) {
	group := &ramendrv1.VolumeReplicationGroup{}
	_, err := ocm.Read(x.t.Context(), x.admin, x.channel, group)
	return group, err
}

func (x *trial) patchView(patch string) {
	view := &viewv1.ManagedClusterView{}
	view.Namespace, view.Name = x.channel.Cluster, x.channel.Name
	x.Expect(x.admin.Status().Patch(x.t.Context(), view, client.RawPatch(types.JSONPatchType, []byte(patch)))).To(Succeed())
}

func aViewFollowsItsObject(x *trial) {
	x.watchGroup()
	x.Expect(x.answer()).To(Equal(ocm.Answer{State: ocm.Unknown}))
	x.engage(x.hub)
	x.Eventually(x.answer).Should(Equal(ocm.Answer{State: ocm.Absent}))

	x.Expect(x.admin.Create(x.t.Context(), x.namespace().Object)).To(Succeed())
	x.Expect(x.admin.Create(x.t.Context(), x.group(primary, false).Object)).To(Succeed())
	x.Eventually(x.viewed).Should(inState(primary))
	x.patchOnSpoke(`{"spec":{"replicationState":"secondary"}}`)
	x.Eventually(x.viewed).Should(And(inState(secondary), HaveField("ManagedFields", BeEmpty())))

	// Another server, one that polls, writes an old result.
	x.patchView(`[{"op":"replace","path":"/status/result/spec/replicationState","value":"primary"},
		{"op":"replace","path":"/status/result/metadata/resourceVersion","value":"1"}]`)
	x.Eventually(x.viewed).Should(inState(secondary))

	x.Expect(x.admin.Delete(x.t.Context(), x.group("", false).Object)).To(Succeed())
	x.Eventually(x.answer).Should(Equal(ocm.Answer{State: ocm.Absent}))
}

func anErrorIsNeverAbsence(x *trial) {
	x.engage(x.hub)
	for cause, scope := range map[string]viewv1.ViewScope{
		"never shows a Secret": {Version: "v1", Kind: "Secret", Namespace: x.app, Name: "a"},
		"ResourceTypeInvalid":  {Resource: "Secrets", Namespace: x.app, Name: "a"},
		"forbidden":            {Version: "v1", Kind: "ConfigMap", Namespace: x.app, Name: "a"},
		"ResourceGVKInvalid":   {Group: "example.test", Version: "v1", Kind: "Nothing", Name: "a"},
		"spec.scope.name":      {Version: "v1", Kind: "Namespace"},
	} {
		x.watchGroup()
		x.Eventually(x.answer).Should(Equal(ocm.Answer{State: ocm.Absent}))
		x.watch(scope)
		x.Expect(x.answer()).To(HaveField("State", ocm.Unknown), "the last scope's answer does not count")
		x.Eventually(x.answer).Should(And(HaveField("State", ocm.Unknown), HaveField("Failure", ContainSubstring(cause))))
	}

	// Nobody serves this namespace, so another server's error stays as it is written.
	x.channel.Cluster = "default"
	x.watchGroup()
	x.patchView(`[{"op":"add","path":"/status","value":{"conditions":[
		{"type":"Exists","status":"False","reason":"NotFound","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"},
		{"type":"Processing","status":"False","reason":"GetResourceFailed","message":"not found","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}]`)
	x.Expect(x.answer()).To(Equal(ocm.Answer{Failure: "GetResourceFailed: not found"}))
}
