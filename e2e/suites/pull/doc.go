// Package pull tests the shipped binaries on the pull link, where the hub has no
// credentials for any site. LIFEBOAT_WORK_AGENT names OCM's work binary, to run
// in place of the stand-in klusterlet.
package pull
