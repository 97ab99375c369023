// Package store keeps the states of a search: a visited [Set] that is also its queue,
// and a [Backlog] of states that wait for their turn. A state is an even number of IDs,
// the first of which is never zero.
package store

import (
	"unsafe"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
)

// An ID is a word of a state, or the number of one.
type ID = intern.ID

// BatchSize is how many states are looked up together, so that their cache misses overlap.
const BatchSize = 128

// An Origin says how a state came about.
type Origin struct {
	// From is the number of the state that it is a successor of, or 0.
	From ID
	// Sleep is its sleep set.
	Sleep uint32
}

// A Batch is states that have yet to be looked up.
type Batch struct {
	width, count int
	states       []ID
	origins      []Origin
	hashes       []uint64
	numbers      []ID
	// lookedUp is whether [Set.Find] has filled in hashes and numbers.
	lookedUp bool
}

// NewBatch returns an empty batch with room for [BatchSize] states.
func NewBatch(width int) *Batch {
	b := &Batch{width: width}
	b.Grow()
	return b
}

// Grow doubles the room in the batch.
func (b *Batch) Grow() {
	more := max(len(b.origins), BatchSize)
	b.states = append(b.states, make([]ID, more*b.width)...)
	b.origins = append(b.origins, make([]Origin, more)...)
	b.hashes = append(b.hashes, make([]uint64, more)...)
	b.numbers = append(b.numbers, make([]ID, more)...)
}

// Next is where to build a state.
func (b *Batch) Next() []ID { return b.state(b.count) }

// Push accepts the state that was built in [Batch.Next]. It reports whether the batch
// is now full, and so must be cleared or grown.
func (b *Batch) Push(o Origin) (full bool) {
	b.origins[b.count] = o
	b.count++
	return b.count == len(b.origins)
}

// Numbers has the number of each state, once the batch has been found or inserted.
func (b *Batch) Numbers() []ID { return b.numbers[:b.count] }

// Clear empties the batch.
func (b *Batch) Clear() { b.count, b.lookedUp = 0, false }

func (b *Batch) state(i int) []ID { return b.states[i*b.width:][:b.width] }

// inPairs views IDs two at a time.
func inPairs(ids []ID) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(ids))), len(ids)/2)
}

// Copy copies a state.
func Copy(to, from []ID) { copyWords(inPairs(to), inPairs(from)) }

// copyWords beats the built-in copy on so few. Two is the width of three or four nodes.
func copyWords(to, from []uint64) {
	to = to[:len(from)]
	if len(from) == 2 {
		*(*[2]uint64)(to) = [2]uint64(from)
		return
	}
	for i, word := range from { //nolint:staticcheck // a call of copy costs more
		to[i] = word
	}
}

// sameWords reports whether a starts with b.
func sameWords(a, b []uint64) bool {
	a = a[:len(b)]
	if len(b) == 2 {
		return (a[0]^b[0])|(a[1]^b[1]) == 0
	}
	var difference uint64
	for i, word := range b {
		difference |= word ^ a[i]
	}
	return difference == 0
}
