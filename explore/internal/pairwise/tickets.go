package pairwise

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
)

// A ticket is the timestamp of one request, with the node that made it: its owner.
// The prover never knows a ticket's number. It keeps lists of tickets, earliest
// first, and refers to a ticket by its place in a list.

// maxTickets is the longest that a list may be.
const maxTickets = 32

// owners is a list of tickets. It has the index of each one's owner, in a byte.
type owners string

func (o owners) plus(owner int) owners {
	if len(o) == maxTickets {
		limits.Halt(errTooManyTickets)
	}
	return o + owners([]byte{byte(owner)})
}

// at returns the list of the tickets at some places.
func (o owners) at(chosen places) owners {
	list := make([]byte, 0, maxTickets)
	for i := range chosen.all() {
		list = append(list, o[i])
	}
	return owners(list)
}

// of returns the places of the tickets that belong to the given nodes.
func (o owners) of(nodes ...int) (found places) {
	for i := range len(o) {
		if slices.Contains(nodes, int(o[i])) {
			found |= place(i)
		}
	}
	return found
}

// places is a set of places in a list of tickets. The lowest bit is the earliest.
// Of two sets with one ticket each, the smaller number has the earlier ticket.
type places uint32

func place(i int) places { return 1 << i }

// firstPlaces is the set of the n earliest.
func firstPlaces(n int) places { return places(uint64(1)<<n - 1) }

func (p places) has(i int) bool { return p&place(i) != 0 }
func (p places) count() int     { return bits.OnesCount32(uint32(p)) }

// end is the place after the latest in the set, and 0 if it is empty.
func (p places) end() int { return bits.Len32(uint32(p)) }

func (p places) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := p; rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros32(uint32(rest))) {
				return
			}
		}
	}
}

// narrow returns the places that p's tickets have in the shorter list of those in
// part. For example, {1, 4} narrowed to {1, 3, 4} is {0, 2}.
func (p places) narrow(part places) (narrowed places) {
	for i := range (p & part).all() {
		narrowed |= place((part & firstPlaces(i)).count())
	}
	return narrowed
}

// widen is the inverse of narrow.
func (p places) widen(part places) (widened places) {
	for i := range part.all() {
		widened |= (p & 1) << i
		p >>= 1
	}
	return widened
}

// A numbering gives each ticket of a list a number, so that the protocol's code can
// run on them.
type numbering []int

// spacing separates the numbers of the tickets in a stored state or message: the
// first is spacing, the second twice that. Any new tickets fit between them.
const spacing = 2 * maxTickets

// spaced numbers a list of tickets so that those at some places have the numbers
// that they are stored with.
func spaced(count int, stored places) numbering {
	numbers := make(numbering, count)
	previous := 0
	for i := range numbers {
		numbers[i] = previous + 1
		if stored.has(i) {
			numbers[i] = (previous/spacing + 1) * spacing
		}
		previous = numbers[i]
	}
	return numbers
}

// latest is the highest number of the tickets at some places, or 0.
func (n numbering) latest(among places) int {
	if among == 0 {
		return 0
	}
	return n[among.end()-1]
}

// placeOf returns the set of the ticket with a number. The zero stamp is no ticket.
func (n numbering) placeOf(number int) places {
	i := slices.Index(n, number)
	switch {
	case i >= 0:
		return place(i)
	case number != 0:
		limits.Halt(errKeepsClock)
	}
	return 0
}

// store maps the numbers of the tickets at some places to those they are stored with.
func (n numbering) store(chosen places) func(int) int {
	return func(number int) int { return n.placeOf(number).narrow(chosen).end() * spacing }
}

// load is the inverse of store.
func (n numbering) load(chosen places) func(int) int {
	return func(stored int) int { return n.latest(firstPlaces(stored / spacing).widen(chosen)) }
}
