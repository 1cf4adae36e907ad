// Package policies tests the verbs that add buckets and policies, and changes of an application's policy, in a lab with three sites.
package policies
