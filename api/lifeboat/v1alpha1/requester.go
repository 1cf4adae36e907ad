package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnknownUser stands for a user whose name the hub did not get from the API server.
const UnknownUser = "unknown"

// Requester is who asked for something.
type Requester struct {
	// User is the name under which the hub's API server authenticated the request, or "unknown". It is empty for a schedule's run.
	// +optional
	User string `json:"user,omitempty"`
	// Via is the object on whose behalf the hub made the request, such as "DRPlan lifeboat-system/leave-east".
	// +optional
	Via string `json:"via,omitempty"`
	// Time is when the API server got the request, if that is known.
	// +optional
	Time *metav1.Time `json:"time,omitempty"`
}

// String names the user, the object, or both.
func (r Requester) String() string {
	if r.User != "" && r.Via != "" {
		return r.User + " via " + r.Via
	}
	return cmp.Or(r.User, r.Via, UnknownUser)
}
