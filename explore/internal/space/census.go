package space

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Census counts nodes in bit fields, so that a state's is the sum of its units'.
type Census uint32

const (
	oneWaiting Census = 1 << (7 * iota)
	oneInside
	oneShared
	oneObliged
	oneVictim

	// The count of overtakers may overflow, but only after it has been one.
	oneOvertaker = oneVictim << 1

	countMask = 1<<7 - 1
)

func censusOf(l *catalog.Local, inbox ID) (c Census) {
	switch l.Phase {
	case model.Waiting:
		c = oneWaiting
	case model.Critical:
		c = holder(l.Shared, l.Later)
	}
	if inbox != catalog.EmptyInbox || l.Obliged() {
		c += oneObliged
	}
	if l.Victim {
		c += oneVictim
	}
	return c
}

func holder(shared, overtakes bool) Census {
	c := oneInside
	if shared {
		c += oneShared
	}
	if overtakes {
		c += oneOvertaker
	}
	return c
}

// With adds the node of a step that was inside for an instant.
func (c Census) With(instant *catalog.Effect) Census {
	return c + holder(instant.Flags&catalog.InstantShared != 0, instant.Flags&catalog.InstantOvertakes != 0)
}

// Inside counts the critical nodes.
func (c Census) Inside() int { return int(c / oneInside & countMask) }

// Shared counts those of them that hold the lock in shared mode.
func (c Census) Shared() int { return int(c / oneShared & countMask) }

// Stuck reports whether a node waits, and nothing more has to happen.
func (c Census) Stuck() bool {
	return properties.Stuck(c&countMask != 0, c.Obliged())
}

// Obliged reports whether some step has to happen.
func (c Census) Obliged() bool { return c&(countMask*oneObliged) != 0 }

// Overtaken reports whether a node is inside on a request that the victim's happened before.
func (c Census) Overtaken() bool { return c >= oneOvertaker }

func (c Census) hasVictim() bool { return c&oneVictim != 0 }

// Census returns that of a state.
func (sp *Space) Census(state []ID) (sum Census) {
	units := sp.units.Items
	for _, u := range state[:len(sp.Nodes)] {
		sum += units[u].census
	}
	return sum
}

// Censuses fills in those of consecutive states, in a loop whose cache misses can overlap.
func (sp *Space) Censuses(sums []Census, states []ID) {
	units := sp.units.Items
	width, nodes := sp.Width, len(sp.Nodes)
	for i := range sums {
		var sum Census
		for _, u := range states[i*width:][:nodes] {
			sum += units[u].census
		}
		sums[i] = sum
	}
}

// Victim returns that of a state, or none.
func (sp *Space) Victim(state []ID) model.Node {
	for index, t := range sp.Nodes {
		if sp.units.Items[state[index]].census.hasVictim() {
			return t.Node
		}
	}
	return 0
}

// Disordered reports whether a node is inside although another that is not idle
// has a smaller timestamp.
func (sp *Space) Disordered(state []ID) bool {
	earliest, latestInside := ^uint32(0), uint32(0)
	for _, u := range state[:len(sp.Nodes)] {
		d := &sp.details.Items[u]
		if d.Phase == model.Critical {
			latestInside = max(latestInside, d.asked)
		}
		if d.Phase == model.Critical || d.Phase == model.Waiting {
			earliest = min(earliest, d.asked)
		}
	}
	return earliest < latestInside
}
