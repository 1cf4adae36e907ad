// Package hubloss wipes a lab's hub and rebuilds it, by docs/runbooks/lost-hub.md and from saved specs.
package hubloss
