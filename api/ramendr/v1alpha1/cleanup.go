package v1alpha1

// CleanUpAfterAnnotation on a DRPlacementControl is how long the user has to delete the old copy after a move, before Lifeboat does.
const CleanUpAfterAnnotation = "lifeboat.io/clean-up-after"

// CleanUpBlocked reports whether the old copy can't be cleaned up until a person acts. A wait that ends by itself is not such a case.
func (s *DRPlacementControlStatus) CleanUpBlocked() bool {
	return s.Progression == ProgressionWaitOnUserToCleanUp && (s.Protection == nil || s.Protection.CleanUpDue == nil)
}
