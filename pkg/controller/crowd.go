package controller

const (
	// abreast is how many applications a cluster moves at the pace of one.
	abreast      = 4
	mostSlowdown = 100
)

// Slowdown estimates how many times longer each step takes while so many applications move, or tasks run. Without it a
// site that moves all at once would report the progress of each, and so be slower still.
func Slowdown(moving int) int { return min(max(moving/abreast, 1), mostSlowdown) }
