package v1alpha1

// StartAfreshAnnotation lets a DRPlacementControl start a new lineage although the stores hold points under its name, or may.
// Its value is the lineage that the condition Available names, so it serves once.
const StartAfreshAnnotation = "lifeboat.io/start-afresh"

// Survey is what the stores hold under the name of an application that is not protected yet.
type Survey struct {
	// Lineage is the one with the newest point.
	// +optional
	Lineage *StoredLineage `json:"lineage,omitempty"`
	// Unreached are the stores that could not be asked.
	// +optional
	Unreached []string `json:"unreached,omitempty"`
}

// StoredLineage is an earlier protection of the application, as its records show it.
type StoredLineage struct {
	ID string `json:"id"`
	// Live is its last promotion. It is absent if none of its records can be read.
	// +optional
	Live *Promotion `json:"live,omitempty"`
	// Newest is its newest point.
	// +optional
	Newest Point `json:"newest,omitzero"`
	// VolumesHere means that the application uses, on this cluster, the very volumes of that point.
	// +optional
	VolumesHere bool `json:"volumesHere,omitempty"`
}

// Before reports whether other shows a later state of the application. Nil is the earliest.
func (l *StoredLineage) Before(other *StoredLineage) bool {
	switch {
	case l == nil || other == nil:
		return other != nil
	case l.Live == nil || other.Live == nil:
		return other.Live != nil
	case l.ID != other.ID:
		return l.Newest.CaptureTime.Before(&other.Newest.CaptureTime)
	case l.Live.Epoch.Number != other.Live.Epoch.Number:
		return l.Live.Epoch.Number < other.Live.Epoch.Number
	default:
		return l.Newest.ID.Before(other.Newest.ID)
	}
}
