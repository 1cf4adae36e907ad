// Package install tests joining, leaving and uninstalling in a lab.
package install
