// Package charts lints the packaged charts, and installs them on a real API server. No pod runs.
package charts
