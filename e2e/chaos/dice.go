package main

import (
	"math/rand/v2"
	"time"
)

// dice are one goroutine's random source, so that its choices don't depend on the others' speed.
type dice struct{ *rand.Rand }

func (d dice) split() dice { return dice{rand.New(rand.NewPCG(d.Uint64(), d.Uint64()))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

func (d dice) minutes() time.Duration { return time.Duration(1+d.IntN(5)) * time.Minute }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }
