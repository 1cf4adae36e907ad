package v1alpha1

// LastPrimaryAnnotation tells a new hub where the application was last known to run. It takes the place of
// spec.preferredCluster when the hub compares the spec with what the clusters report, and moves nothing.
const LastPrimaryAnnotation = "lifeboat.io/last-primary"
