package v1alpha1

// Reason is the machine-readable cause in a condition, an outcome or an Event.
type Reason string

// Reasons for which a DRPlacementControl waits for a person.
const (
	ReasonInvalidSpec            Reason = "InvalidSpec"
	ReasonUnsupportedField       Reason = "UnsupportedField"
	ReasonPolicyNotFound         Reason = "PolicyNotFound"
	ReasonPolicyNotValid         Reason = "PolicyNotValid"
	ReasonPlacementNotFound      Reason = "PlacementNotFound"
	ReasonPlacementNotHandedOver Reason = "PlacementNotHandedOver"
	ReasonPlacementInUse         Reason = "PlacementInUse"
	ReasonPlacementNotUsable     Reason = "PlacementNotUsable"
	ReasonClusterNotInPolicy     Reason = "ClusterNotInPolicy"
	ReasonClusterLost            Reason = "ClusterLost"
	ReasonNoClusterFits          Reason = "NoClusterFits"
	ReasonFailbackRefused        Reason = "FailbackRefused"
	ReasonForeignGroup           Reason = "ForeignGroup"
	ReasonSpecDisagrees          Reason = "SpecDisagrees"
	ReasonOrderRefused           Reason = "OrderRefused"
	// ReasonPVCConflict means that a PVC belongs to another DRPlacementControl,
	// or that an unprotected object stands where a volume must be restored.
	ReasonPVCConflict     Reason = "PVCConflict"
	ReasonNoRecoveryPoint Reason = "NoRecoveryPoint"
	// ReasonVolumeNotWhole means that the target's mirror is diverged or resyncing.
	ReasonVolumeNotWhole      Reason = "VolumeNotWhole"
	ReasonUnsupportedPVC      Reason = "UnsupportedPVC"
	ReasonTooManyPVCs         Reason = "TooManyPVCs"
	ReasonStorageFailed       Reason = "StorageFailed"
	ReasonClusterFenced       Reason = "ClusterFenced"
	ReasonNamespaceNotAllowed Reason = "NamespaceNotAllowed"
	ReasonNamespaceNotFound   Reason = "NamespaceNotFound"
	// ReasonSuperseded means that a primary has stopped its copy, since a store shows a later epoch.
	ReasonSuperseded    Reason = "Superseded"
	ReasonObjectsFailed Reason = "ObjectsFailed"
	ReasonHookFailed    Reason = "HookFailed"
	ReasonAgentError    Reason = "AgentError"
	// ReasonRecipeInvalid means that the Recipe is missing, is not valid, or does not fit the application.
	ReasonRecipeInvalid Reason = "RecipeInvalid"
	// ReasonNewerFormat means that a later release wrote something that is needed.
	ReasonNewerFormat Reason = "NewerFormat"
	// ReasonOlderPoint means that a failover can reach only an older point than lastGroupSyncTime stands for.
	ReasonOlderPoint Reason = "OlderPoint"
	// ReasonPointsExist means that the stores hold points under the name of an application that is to be deployed afresh.
	ReasonPointsExist Reason = "PointsExist"
)

// Reasons for which an application would not come back whole.
const (
	ReasonNotCrashConsistent Reason = "NotCrashConsistent"
	ReasonOwnersChanged      Reason = "OwnersChanged"
	// ReasonDataNotCaptured means that a workload keeps data in a volume that is neither protected nor excluded.
	ReasonDataNotCaptured Reason = "DataNotCaptured"
	// ReasonTargetNotReady means that the standby lacks something that the application needs, such as a CRD or quota.
	ReasonTargetNotReady Reason = "TargetNotReady"
	// ReasonNotGranted means that a standby would refuse a tenant something that its application needs.
	ReasonNotGranted Reason = "NotGranted"
)

// Reasons that say what is awaited.
const (
	ReasonWaitingForCluster Reason = "WaitingForCluster"
	ReasonWaitingForFencing Reason = "WaitingForFencing"
	ReasonWaitingForLink    Reason = "WaitingForLink"
	ReasonWaitingForPods    Reason = "WaitingForPods"
	ReasonWaitingForSync    Reason = "WaitingForSync"
	ReasonRestoring         Reason = "Restoring"
	ReasonPromoting         Reason = "Promoting"
	ReasonDemoting          Reason = "Demoting"
	ReasonCleaningUp        Reason = "CleaningUp"
	ReasonActionUnderWay    Reason = "ActionUnderWay"
	ReasonNoPVCs            Reason = "NoPVCs"
	ReasonNotServing        Reason = "NotServing"
	ReasonUploading         Reason = "Uploading"
	ReasonStoreFailed       Reason = "StoreFailed"
	ReasonSyncOverdue       Reason = "SyncOverdue"
	ReasonSalvaging         Reason = "Salvaging"
	// ReasonWaitingForCleanUp means that the old copy is stopped and saved, and that the user may delete it.
	ReasonWaitingForCleanUp Reason = "WaitingForCleanUp"
	// ReasonOrderSent means that a healthy cluster has yet to report on its latest order. A silent one is ReasonWaitingForCluster.
	ReasonOrderSent Reason = "OrderSent"
	// ReasonPVCsUnused means that the application's only PVCs get their volumes on first use, and that no pod uses them.
	ReasonPVCsUnused Reason = "PVCsUnused"
)

// Reasons for which a mover failed, besides ReasonStoreFailed.
const (
	ReasonMoverKilled          Reason = "MoverKilled"
	ReasonMoverCannotStart     Reason = "MoverCannotStart"
	ReasonMoverLacksPermission Reason = "MoverLacksPermission"
	ReasonMoverFailed          Reason = "MoverFailed"
	ReasonSnapshotFailed       Reason = "SnapshotFailed"
	ReasonVolumeFull           Reason = "VolumeFull"
	ReasonScratchFull          Reason = "ScratchFull"
	ReasonDataDamaged          Reason = "DataDamaged"
)

// Reasons for conditions that hold.
const (
	ReasonReady     Reason = "Ready"
	ReasonProtected Reason = "Protected"
	ReasonSuccess   Reason = "Success"
)
