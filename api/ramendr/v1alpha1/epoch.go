package v1alpha1

import (
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Epoch numbers one promotion. The random ID tells apart two that a restored
// hub gave the same number.
type Epoch struct {
	// +kubebuilder:validation:Minimum=0
	Number int64 `json:"number"`
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{0,16}$`
	// +kubebuilder:validation:MaxLength=16
	ID string `json:"id"`
}

// String is the epoch as keys and point IDs spell it.
func (e Epoch) String() string { return fmt.Sprintf("%d-%s", e.Number, e.ID) }

// PointID names a recovery point within its lineage: EPOCH-EPOCHID-SEQUENCE.
// +kubebuilder:validation:MaxLength=64
// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}-[1-9][0-9]{0,17}$')",message="a recoveryPoint is an ID such as 3-9f2c41d7-1798182000000, as the status lists them"
type PointID string

// NewPointID names a point of an epoch. Later points have higher sequences.
func NewPointID(epoch Epoch, sequence int64) PointID {
	return PointID(fmt.Sprintf("%s-%d", epoch, sequence))
}

// Split takes the ID apart. A malformed ID gives zero values.
func (p PointID) Split() (epoch Epoch, sequence int64) {
	parts := strings.Split(string(p), "-")
	if len(parts) != 3 {
		return Epoch{}, 0
	}
	number, numberErr := strconv.ParseInt(parts[0], 10, 64)
	sequence, sequenceErr := strconv.ParseInt(parts[2], 10, 64)
	if numberErr != nil || sequenceErr != nil {
		return Epoch{}, 0
	}
	return Epoch{Number: number, ID: parts[1]}, sequence
}

// Epoch is the epoch in which the point was committed.
func (p PointID) Epoch() Epoch {
	epoch, _ := p.Split()
	return epoch
}

// Before reports whether p is older than other. The empty ID is the oldest.
func (p PointID) Before(other PointID) bool {
	epoch, sequence := p.Split()
	otherEpoch, otherSequence := other.Split()
	if epoch.Number != otherEpoch.Number {
		return epoch.Number < otherEpoch.Number
	}
	return sequence < otherSequence
}

// Point describes a committed recovery point.
type Point struct {
	ID PointID `json:"id"`
	// CaptureTime is the moment up to which the point holds every write.
	CaptureTime metav1.Time `json:"captureTime"`
	// +optional
	Duration *metav1.Duration `json:"duration,omitempty"`
	// +optional
	Bytes *int64 `json:"bytes,omitempty"`
	// NotCrashConsistent means that the point is not known to hold the data of one instant. Unless the
	// application accepts that, it is restored only when a person names it.
	// +optional
	NotCrashConsistent bool `json:"notCrashConsistent,omitempty"`
	// Patched means that changed pages of large files are stored as patches, which only Lifeboat
	// can read. The first point of each day and of each epoch has none.
	// +optional
	Patched bool `json:"patched,omitempty"`
	// Salvaged marks what a failed primary held when it returned. It is restored
	// only when a person names it.
	// +optional
	Salvaged bool `json:"salvaged,omitempty"`
	// Damaged means that no store has all of the point's data any more.
	// +optional
	Damaged bool `json:"damaged,omitempty"`
	// KeepUntil marks the point that a rollback has saved, and says how long retention spares it.
	// +optional
	KeepUntil *metav1.Time `json:"keepUntil,omitempty"`
}

// Cause is why an epoch was issued.
type Cause string

// The causes.
const (
	CauseDeploy   Cause = "Deploy"
	CauseFailover Cause = "Failover"
	CauseRelocate Cause = "Relocate"
	// CauseKeep leaves the last live primary in place, with its volumes untouched.
	CauseKeep Cause = "Keep"
)

// Promotion makes one cluster primary for one epoch.
type Promotion struct {
	Epoch   Epoch  `json:"epoch"`
	Cluster string `json:"cluster"`
	Cause   Cause  `json:"cause"`
	// BasePoint is the recovery point from which the epoch starts.
	// +optional
	BasePoint PointID `json:"basePoint,omitempty"`
}
