package formats_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/formats"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// upgrade is a lab that is given a fixture.
type upgrade struct {
	*WithT
	*app.Fleet
	t          *testing.T
	ctx        context.Context
	east       client.Client
	fixture    formats.Fixture
	wiki, shop *app.App
}

func newUpgrade(t *testing.T, fixture formats.Fixture) *upgrade {
	u := &upgrade{WithT: NewWithT(t), t: t, ctx: t.Context(), fixture: fixture}
	u.SetDefaultEventuallyTimeout(app.Timeout)
	u.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	var err error
	u.Fleet, err = app.Connect(lab.ForTest(t, lab.Options{}))
	u.must(err)
	u.east, u.wiki, u.shop = u.Client(lab.East), u.New(formats.Moved), u.New(formats.Mirrored)
	u.wiki.WithoutGitOps()
	u.must(u.Lab.Kill(lab.West))
	fixture.Upload(t, u.Lab.Store(lab.East))
	return u
}

func (u *upgrade) must(err error) {
	u.t.Helper()
	u.Expect(err).NotTo(HaveOccurred())
}

func (u *upgrade) expectEveryFieldKnown() {
	for _, object := range u.fixture.Objects(u.t, "", formats.Hub, formats.Primary, formats.Standby) {
		typed, err := u.Hub.Scheme().New(object.GroupVersionKind())
		u.must(err)
		stored, err := object.MarshalJSON()
		u.must(err)
		u.must(json.Unmarshal(stored, typed))
		formats.ExpectWhole(u.t, object.GetKind()+" "+object.GetName(), stored, typed)
	}
}

func (u *upgrade) storedLedger(of *app.App) *dr.Protection {
	all := u.fixture.Objects(u.t, "DRPlacementControl", formats.Hub)
	stored := all[slices.IndexFunc(all, func(object *unstructured.Unstructured) bool { return object.GetName() == of.Name })]
	var drpc dr.DRPlacementControl
	u.must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &drpc))
	return drpc.Status.Protection
}

// addNewerPoint puts the start of a later release's record after all of the live epoch's points.
func (u *upgrade) addNewerPoint(of *app.App) {
	ledger := u.storedLedger(of)
	key := fmt.Sprintf("lifeboat/v1/%s/points/%s/%s/%s/%d", of.Group().Namespace, of.Name, ledger.Lineage, ledger.Live.Epoch, int64(1e17))
	_, err := u.Lab.Store(lab.East).Client().PutObject(u.ctx, &s3.PutObjectInput{Bucket: new(formats.Bucket), Key: &key, Body: strings.NewReader("LBRP\xff")})
	u.must(err)
}

// load leaves out the standby's volumes, whose disks no fixture has. Lifeboat is stopped meanwhile, as for an upgrade.
func (u *upgrade) load() {
	u.must(u.Lab.Process(lab.Hub, lab.Lifeboat).Stop())
	u.must(u.Lab.Process(lab.East, lab.Lifeboat).Stop())
	for _, object := range u.fixture.Objects(u.t, "", formats.Hub) {
		if object.GetKind() == "BackupBucket" {
			u.must(unstructured.SetNestedField(object.Object, u.Lab.Store(lab.East).Endpoint(), "spec", "endpoint"))
			unstructured.RemoveNestedField(object.Object, "status", "catalog")
		}
		if object.GetKind() != "Backup" || object.GetName() != formats.DumpBackup {
			u.create(u.Hub, object)
		}
	}
	for _, kind := range []string{"Namespace", "VolumeReplicationGroup"} {
		for _, object := range u.fixture.Objects(u.t, kind, formats.Standby) {
			u.create(u.east, object)
		}
	}
	u.must(u.Lab.Start(u.ctx, lab.East))
	u.must(u.Lab.Start(u.ctx, lab.Hub))
}

// create fails if today's CRDs lack a field, or refuse a value.
func (u *upgrade) create(in client.Client, object *unstructured.Unstructured) {
	strict, status := client.FieldValidation(metav1.FieldValidationStrict), object.Object["status"]
	object.SetResourceVersion("")
	object.SetUID("")
	object.SetOwnerReferences(nil)
	u.must(in.Create(u.ctx, object, strict))
	if status != nil && object.GetKind() != "Namespace" {
		object.Object["status"] = status
		u.must(in.Status().Update(u.ctx, object, strict))
	}
}

func (u *upgrade) files(namespace, claim string) (string, error) {
	dir, err := u.Lab.Volume(u.ctx, lab.East, namespace, claim)
	if err != nil {
		return "", err
	}
	return formats.Describe(dir)
}

func (u *upgrade) expectApplication(namespace string, files formats.Part) {
	u.Eventually(func() ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := u.east.List(u.ctx, &pods, client.InNamespace(namespace))
		return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning }), err
	}).Should(ContainElements(HaveField("Name", "bare"), HaveField("Labels", HaveKeyWithValue("app", formats.Moved))))
	u.Expect(u.files(namespace, formats.Moved)).To(Equal(u.fixture.Read(u.t, files)))
	var (
		settings corev1.ConfigMap
		login    corev1.Secret
	)
	u.must(u.east.Get(u.ctx, client.ObjectKey{Namespace: namespace, Name: "settings"}, &settings))
	u.must(u.east.Get(u.ctx, client.ObjectKey{Namespace: namespace, Name: "login"}, &login))
	u.Expect([]string{settings.Data["title"], string(login.Data["password"])}).To(HaveExactElements("Grüße", "for-tests-only"))
}

func (u *upgrade) restore(backup string, namespaces map[string]string) lifeboatv1.RestoreStatus {
	restore := &lifeboatv1.Restore{ObjectMeta: metav1.ObjectMeta{Namespace: lab.Namespace, Name: backup}}
	restore.Spec.BackupName, restore.Spec.Cluster, restore.Spec.NamespaceMapping = backup, lab.East, namespaces
	if backup == formats.DumpBackup {
		restore.Spec.ExistingResourcePolicy = lifeboatv1.ExistingUpdate
	}
	u.must(u.Hub.Create(u.ctx, restore))
	var list lifeboatv1.RestoreList
	err := app.Until(u.ctx, u.Hub, &list, func() bool { return list.Items[0].Status.Phase.Final() }, app.Named(lab.Namespace, backup))
	u.Expect(err).NotTo(HaveOccurred(), "%+v", list.Items)
	return list.Items[0].Status
}
