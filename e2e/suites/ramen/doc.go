// Package ramen tests docs/guides/ramen.md in a lab, with objects that a live Ramen wrote.
package ramen
