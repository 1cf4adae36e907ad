package v1alpha1

// History says which of the mover's recovery points are kept. The newest always is.
type History struct {
	// Last is how many of the newest points are kept.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	// +kubebuilder:default=10
	// +optional
	Last int32 `json:"last"`
	// Hourly is for how many hours with a point one point each is kept.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=168
	// +kubebuilder:default=24
	// +optional
	Hourly int32 `json:"hourly"`
	// Daily is for how many days with a point one point each is kept. Days are in UTC.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=90
	// +kubebuilder:default=7
	// +optional
	Daily int32 `json:"daily"`
	// Salvaged is how many salvaged points are kept.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=20
	// +kubebuilder:default=3
	// +optional
	Salvaged int32 `json:"salvaged"`
}

// OrDefault stands in for a history that was left out.
func (h History) OrDefault() History {
	if h == (History{}) {
		return History{Last: 10, Hourly: 24, Daily: 7, Salvaged: 3}
	}
	return h
}
