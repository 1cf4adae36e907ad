package v1alpha1

import "time"

// LateAfter is the age at which data that is synced at the given interval is late. It allows for one missed sync,
// and for the time that a sync and its report take.
func LateAfter(interval time.Duration) time.Duration { return 2*interval + 30*time.Second }

// LateAfter is the age at which the application's data is late. It is zero if the clusters share their storage, or are not known yet.
func (s *DRPlacementControlStatus) LateAfter() time.Duration {
	if s.Protection == nil || s.Protection.Replication.Synchronous() {
		return 0
	}
	return LateAfter(s.Protection.Replication.SchedulingInterval.Duration())
}

// LateAt is when the application's data is late unless another sync completes. It is zero if no sync is due, or none has completed.
func (s *DRPlacementControlStatus) LateAt() time.Time {
	if s.LateAfter() == 0 || s.LastGroupSyncTime == nil {
		return time.Time{}
	}
	return s.LastGroupSyncTime.Add(s.LateAfter())
}

// Late reports whether the application's data is late.
func (s *DRPlacementControlStatus) Late(now time.Time) bool {
	at := s.LateAt()
	return !at.IsZero() && !now.Before(at)
}
