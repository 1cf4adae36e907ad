// Package hubloss tests docs/runbooks/lost-hub.md: it wipes a lab's hub and follows the runbook.
package hubloss
