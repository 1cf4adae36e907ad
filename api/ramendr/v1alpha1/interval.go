package v1alpha1

import (
	"strconv"
	"time"
)

// Interval is a number of seconds, minutes, hours or days, such as 5m. Empty
// means synchronous replication.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="size(self) == 0 || self.matches('^0*[1-9][0-9]{0,4}[smhd]$')",message="schedulingInterval must be a number from 1 to 99999 followed by s, m, h or d, such as 5m"
type Interval string

// Duration is the interval's length, or zero if it is empty or malformed.
func (i Interval) Duration() time.Duration {
	if i == "" {
		return 0
	}
	count, err := strconv.ParseUint(string(i[:len(i)-1]), 10, 17)
	if err != nil {
		return 0
	}
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}
	return time.Duration(count) * units[i[len(i)-1]]
}
