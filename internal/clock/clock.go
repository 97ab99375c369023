// Package clock holds the representation of a timestamp. Protocols cannot
// reach it, so they cannot compute with one, which is what makes it sound to
// renumber timestamps.
package clock

// A Reading is a value of a Lamport clock.
type Reading struct{ ticks int32 }

// At is the reading after the given number of ticks.
func At(ticks int) Reading { return Reading{int32(ticks)} }

// Ticks is the inverse of [At].
func (r Reading) Ticks() int { return int(r.ticks) }
