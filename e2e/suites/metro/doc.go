// Package metro tests synchronous DR in a lab: shared storage, and fencing.
package metro
