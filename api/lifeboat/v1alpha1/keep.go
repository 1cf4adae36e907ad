package v1alpha1

// Keep says which of a schedule's good Backups stay in each bucket. One that any tier keeps, stays. Periods are those of the
// schedule's time zone, and only those count that have a good Backup.
// +kubebuilder:validation:XValidation:rule="(has(self.last) && self.last > 0) || (has(self.daily) && self.daily > 0) || (has(self.weekly) && self.weekly > 0) || (has(self.monthly) && self.monthly > 0) || (has(self.yearly) && self.yearly > 0)",message="keep would keep nothing: set last, daily, weekly, monthly or yearly to 1 or more, or leave keep out to keep all"
type Keep struct {
	// Last keeps that many of the newest.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Last int32 `json:"last,omitempty"`
	// Daily keeps the newest of each of that many days.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Daily int32 `json:"daily,omitempty"`
	// Weekly keeps the newest of each of that many weeks, which begin on Monday.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Weekly int32 `json:"weekly,omitempty"`
	// Monthly keeps the newest of each of that many months.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Monthly int32 `json:"monthly,omitempty"`
	// Yearly keeps the newest of each of that many years.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Yearly int32 `json:"yearly,omitempty"`
}

// Tier names a field of Keep.
type Tier string

// The tiers.
const (
	TierLast    Tier = "last"
	TierDaily   Tier = "daily"
	TierWeekly  Tier = "weekly"
	TierMonthly Tier = "monthly"
	TierYearly  Tier = "yearly"
	// TierLastGood is no field. It keeps the newest Backup that has data, if no other tier does.
	TierLastGood Tier = "lastGood"
)

// Counts yields each tier with its count, the shortest first.
func (k Keep) Counts(yield func(Tier, int32) bool) {
	_ = yield(TierLast, k.Last) && yield(TierDaily, k.Daily) && yield(TierWeekly, k.Weekly) && yield(TierMonthly, k.Monthly) && yield(TierYearly, k.Yearly)
}
