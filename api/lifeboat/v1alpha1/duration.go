package v1alpha1

import "time"

// Duration is a span such as 90s or 1h30m. Unlike metav1.Duration, a bad one is
// refused when it is applied, and can't keep a controller from listing its kind.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(ms|s|m|h)){1,4}$`
type Duration string

// Or returns the span, or fallback if there is none.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	span, err := time.ParseDuration(string(*d))
	if err != nil {
		return fallback
	}
	return span
}
