package validation

import (
	"net/url"

	"filippo.io/age"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Download checks a spec by itself.
func Download(spec lifeboatv1.DownloadRequestSpec, tenant string) (f Faults) {
	for _, name := range []struct{ field, kind, value string }{
		{"spec.backupName", "Backup", spec.BackupName}, {"spec.drpcName", "DRPlacementControl", spec.DRPCName},
		{"spec.restoreName", "Restore", spec.RestoreName}, {"spec.cluster", "ManagedCluster", spec.Cluster},
	} {
		if name.value != "" {
			f.isName(name.field, name.kind, name.value)
		}
	}
	if _, err := age.ParseX25519Recipient(spec.Recipient); err != nil {
		f.Add("spec.recipient", "it is not an age public key: make one with age-keygen")
	}
	if _, err := url.PathUnescape(spec.Path); err != nil {
		f.Add("spec.path", "%v: write a percent sign as %%25", err)
	}
	if spec.Namespace != "" {
		f.namespace("spec.namespace", spec.Namespace, tenant)
	}
	switch isLog := spec.Type == lifeboatv1.ContentLog; {
	case isLog && spec.DRPCName != "":
		f.Add("spec.type", "a recovery point has no log: name a Backup or a Restore")
	case isLog && (spec.BackupNamespace != "" || spec.Offset != 0):
		f.Add("spec.type", "a log is read whole, and in the namespace of its Backup or Restore: remove backupNamespace and offset")
	case !isLog && spec.RestoreName != "":
		f.Add("spec.type", "a Restore has only a log: set Log, or name a Backup")
	case spec.BackupNamespace != "" && spec.BackupName == "":
		f.Add("spec.backupNamespace", "only a Backup can be in another namespace: remove the field")
	case (spec.Type == lifeboatv1.ContentDirectory || spec.Type == lifeboatv1.ContentFile) && (spec.Namespace == "" || spec.Name == ""):
		f.Add("spec.name", "give the namespace and the name of a PVC")
	case spec.Type == lifeboatv1.ContentObject && (spec.Kind == "" || spec.Name == ""):
		f.Add("spec.name", "give the kind and the name of an object")
	}
	return f
}
