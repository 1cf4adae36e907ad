package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LabelSchedule on a Backup names the BackupSchedule that made it.
const LabelSchedule = "lifeboat.io/schedule"

// AnnotationRun on a BackupSchedule asks for one Backup now, each time that its value changes. That Backup has the same annotation.
const AnnotationRun = "lifeboat.io/run"

// BackupScheduleSpec says when to make Backups, and how long to keep them.
// +kubebuilder:validation:XValidation:rule="!has(self.keep) || !has(self.keepLast)",message="set only one of keep and keepLast: move keepLast to keep.last"
// +kubebuilder:validation:XValidation:rule="!has(self.copyTo) || !has(self.template.bucket) || !(self.template.bucket in self.copyTo)",message="copyTo names the template's own bucket: name only other buckets"
type BackupScheduleSpec struct {
	// Schedule has five cron fields, or is a descriptor such as @daily or @every 6h.
	// It is in UTC unless it starts with a zone, as in CRON_TZ=Europe/Berlin.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`
	// Paused stops new Backups, except those that the annotation lifeboat.io/run asks for. Old ones still expire.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// TTL is the ttl of each new Backup, unless the template has one. With keep, a Backup stays while either keeps it.
	// +optional
	TTL *Duration `json:"ttl,omitempty"`
	// KeepLast is how many Completed Backups stay, and how many others. Older ones are deleted with their data.
	// +kubebuilder:validation:Minimum=1
	// +optional
	KeepLast *int32 `json:"keepLast,omitempty"`
	// Keep says which Backups stay. The others are deleted with their data.
	// +optional
	Keep *Keep `json:"keep,omitempty"`
	// CopyTo names further BackupBuckets. Each gets a copy of each new Backup, which is a Backup of its own.
	// +optional
	CopyTo BucketNames `json:"copyTo,omitempty"`
	// Template is the spec of each Backup.
	// +kubebuilder:validation:XValidation:rule="!has(self.copyTo) && !has(self.copyOf)",message="a template takes neither copyTo nor copyOf: set the schedule's spec.copyTo"
	// +kubebuilder:validation:XValidation:rule="!has(self.imported) && !(has(self.cancel) && self.cancel)",message="a template takes neither imported nor cancel"
	Template BackupSpec `json:"template"`
}

// RequestedRun is the answer to the annotation lifeboat.io/run.
type RequestedRun struct {
	// Request is the value of the annotation.
	Request string `json:"request"`
	// Backup names the Backup that was made for it.
	Backup string `json:"backup"`
}

// BackupScheduleStatus says what a schedule has done.
type BackupScheduleStatus struct {
	// LastScheduleTime is the last tick that was run or skipped.
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// +optional
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`
	// LastBackup names the newest Backup that it made.
	// +optional
	LastBackup string `json:"lastBackup,omitempty"`
	// LastRun is the last request to run now that was carried out.
	// +optional
	LastRun RequestedRun `json:"lastRun,omitzero"`
	// CopyTo is spec.copyTo as the hub last acted on it.
	// +optional
	CopyTo BucketNames `json:"copyTo,omitempty"`
	// LastSuccessfulTime is when its newest Completed Backup ended.
	// +optional
	LastSuccessfulTime *metav1.Time `json:"lastSuccessfulTime,omitempty"`
	// Skipped counts the ticks at which an earlier Backup was still waiting.
	// +optional
	Skipped int64 `json:"skipped,omitempty"`
	// +optional
	LastSkipTime *metav1.Time `json:"lastSkipTime,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// BackupSchedule makes Backups at set times. Deleting it leaves them.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name must have at most 63 characters, since it labels the Backups"
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Last backup",type=string,JSONPath=`.status.lastBackup`
// +kubebuilder:printcolumn:name="Last success",type=date,JSONPath=`.status.lastSuccessfulTime`
// +kubebuilder:printcolumn:name="Skipped",type=integer,JSONPath=`.status.skipped`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BackupSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec BackupScheduleSpec `json:"spec"`
	// +optional
	Status BackupScheduleStatus `json:"status,omitzero"`
}

// PendingRun is the value of the annotation lifeboat.io/run, until a Backup has been made for it.
func (s *BackupSchedule) PendingRun() string {
	if request := s.Annotations[AnnotationRun]; request != s.Status.LastRun.Request {
		return request
	}
	return ""
}

// BackupScheduleList is a list of BackupSchedules.
// +kubebuilder:object:root=true
type BackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []BackupSchedule `json:"items"`
}
