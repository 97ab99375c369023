package random

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// An actor is a source of steps that must happen sooner or later: a link, which
// delivers its messages, or a node's exit, its timers, or the healing of its cut. It holds places in
// System.Nodes.
type actor struct{ node, source uint8 }

// The sources that are not the sender on a link.
const (
	exits = model.MaxNodes + model.MaxHelpers + iota
	timers
	heals
	sources
)

// actors is the size of a table with an entry for each actor of so many nodes.
func actors(nodes int) int { return nodes * sources }

func (a actor) index() int { return int(a.node)*sources + int(a.source) }

// lowest is the last of the levels of priority. Level 0 goes first.
const lowest = 63

// An agenda holds the actors that have something to do, by priority. Adding,
// removing and choosing one take constant time.
type agenda struct {
	levels   [lowest + 1][]actor
	occupied uint64 // a bit for each level
	seats    []seat
}

type seat struct {
	place uint16
	level uint8
	taken bool
}

func (g *agenda) has(a actor) bool { return g.seats[a.index()].taken }

func (g *agenda) add(a actor, level uint8) {
	g.seats[a.index()] = seat{uint16(len(g.levels[level])), level, true}
	g.levels[level] = append(g.levels[level], a)
	g.occupied |= 1 << level
}

func (g *agenda) remove(a actor) {
	s := &g.seats[a.index()]
	if !s.taken {
		return
	}
	row := g.levels[s.level]
	last := row[len(row)-1]
	row[s.place], g.seats[last.index()].place = last, s.place
	g.levels[s.level] = row[:len(row)-1]
	s.taken = false
	if len(row) == 1 {
		g.occupied &^= 1 << s.level
	}
}

// first returns any actor of the highest priority. The agenda must not be empty.
func (g *agenda) first(rng *rand.Rand) actor {
	return oneOf(rng, g.levels[bits.TrailingZeros64(g.occupied)])
}

// recent returns an actor of the highest priority, most likely the one added last.
func (g *agenda) recent(rng *rand.Rand) actor {
	row := g.levels[bits.TrailingZeros64(g.occupied)]
	return row[len(row)-1-bits.TrailingZeros64(rng.Uint64())%len(row)]
}

// last returns any actor of the lowest priority.
func (g *agenda) last(rng *rand.Rand) actor { return oneOf(rng, g.levels[bits.Len64(g.occupied)-1]) }

func (g *agenda) all() []actor { return slices.Concat(g.levels[:]...) }

func (g *agenda) clear() {
	for ; g.occupied != 0; g.occupied &= g.occupied - 1 {
		row := &g.levels[bits.TrailingZeros64(g.occupied)]
		for _, a := range *row {
			g.seats[a.index()].taken = false
		}
		*row = (*row)[:0]
	}
}
