// Package queue decides when each cluster's backups start.
package queue

import (
	"slices"
)

// state is how a backup takes part in its cluster's queue.
type state int

const (
	// ready could start, as far as it alone is concerned.
	ready state = iota
	running
	// held can't start now, but keeps its claim on its namespaces.
	held
	// unchecked has not been validated yet. It may turn out to be ready, so no later backup overtakes it.
	unchecked
)

// entry is a backup in a queue.
type entry struct {
	state      state
	namespaces []string
	// unresolved means that it may turn out to have any namespace.
	unresolved bool
}

// obstacle is why a backup does not start.
type obstacle int

const (
	none obstacle = iota
	// itself means that the backup is held or unchecked.
	itself
	sharedNamespace
	earlierBackup
	noSlot
)

// place is what admit decides for an entry that is not running.
type place struct {
	start    bool
	position int32
	obstacle obstacle
	// blocker is the index of the entry that it waits for, and shared is a namespace that both have.
	blocker int
	shared  string
}

// admit decides which entries of a queue start. They are in creation order. An entry waits while it shares a namespace with
// one that runs or is ahead of it, and overtakes only entries that wait for such a reason.
func admit(entries []entry, limit int) []place {
	claims, wildcard, barrier, free := map[string]int{}, -1, -1, limit
	claim := func(i int) {
		for _, namespace := range entries[i].namespaces {
			if _, claimed := claims[namespace]; !claimed {
				claims[namespace] = i
			}
		}
	}
	for i, e := range entries {
		if e.state == running {
			claim(i)
			free--
		}
	}
	places := make([]place, len(entries))
	var position int32
	for i, e := range entries {
		if e.state == running {
			continue
		}
		p := &places[i]
		shared := slices.IndexFunc(e.namespaces, func(namespace string) bool { _, claimed := claims[namespace]; return claimed })
		switch {
		case e.state != ready:
			p.obstacle = itself
		case shared >= 0:
			p.obstacle, p.shared, p.blocker = sharedNamespace, e.namespaces[shared], claims[e.namespaces[shared]]
		case free <= 0:
			p.obstacle = noSlot
		case barrier >= 0 || wildcard >= 0:
			p.obstacle, p.blocker = earlierBackup, max(barrier, wildcard)
		default:
			p.start = true
			free--
		}
		if !p.start {
			position++
			p.position = position
		}
		claim(i)
		if e.state == unchecked {
			barrier = i
		}
		if e.unresolved {
			wildcard = i
		}
	}
	return places
}
