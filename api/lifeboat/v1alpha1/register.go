// Package v1alpha1 holds the kinds of the lifeboat.io group.
// +kubebuilder:object:generate=true
// +groupName=lifeboat.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies the kinds of this package.
var GroupVersion = schema.GroupVersion{Group: "lifeboat.io", Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &BackupBucket{}, &BackupBucketList{}, &ClusterAgent{}, &ClusterAgentList{},
		&Backup{}, &BackupList{}, &Restore{}, &RestoreList{}, &AgentTask{}, &AgentTaskList{},
		&BackupSchedule{}, &BackupScheduleList{}, &ClusterInventory{}, &ClusterInventoryList{}, &RamenRestore{}, &RamenRestoreList{})
	scheme.AddKnownTypes(GroupVersion, &DRDrill{}, &DRDrillList{}, &DRPlan{}, &DRPlanList{})
	scheme.AddKnownTypes(GroupVersion, &DownloadRequest{}, &DownloadRequestList{}, &TaskLog{}, &TaskLogList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
