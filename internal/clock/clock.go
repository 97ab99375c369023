// Package clock holds the representation of a timestamp. Renumbering timestamps
// is sound only while a protocol does no more than compare them. So protocols
// cannot reach the number, and the methods that print or parse it leave a note here.
package clock

// A Reading is a value of a Lamport clock.
type Reading struct{ ticks int64 }

// At is the reading after the given number of ticks.
func At(ticks int) Reading { return Reading{int64(ticks)} }

// Ticks is the inverse of [At].
func (r Reading) Ticks() int { return int(r.ticks) }
