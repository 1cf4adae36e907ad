package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DataLoss is what an action has lost. With neither nothing nor after, that is not known.
type DataLoss struct {
	// Nothing means that every write was kept.
	// +optional
	Nothing bool `json:"nothing,omitempty"`
	// After is the moment up to which every write was kept. Later ones count as lost.
	// +optional
	After *metav1.Time `json:"after,omitempty"`
	// Successors means that the point is an earlier primary's, so all that later primaries wrote is lost too, whenever they wrote it.
	// +optional
	Successors bool `json:"successors,omitempty"`
}

// String completes the sentence "It has lost".
func (l DataLoss) String() string {
	text := "unknown"
	switch {
	case l.Nothing:
		return "nothing"
	case l.After != nil:
		text = "writes after " + l.After.UTC().Format(time.RFC3339)
	}
	if l.Successors {
		text += ", and all that later primaries wrote"
	}
	return text
}
