package space

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A slot is a word of a state that belongs to no node.
type slot interface {
	// valueIn returns the word that stands for a world.
	valueIn(w *system.World) ID
	// everyStep reports whether the slot cares about more steps than faults. Steps at
	// different nodes may then fail to commute.
	everyStep() bool
	// newUpdater returns one for a worker, which may cache without a lock.
	newUpdater() updater
}

// An updater takes the value of a slot through a step.
type updater interface {
	allows(value ID, e *catalog.Effect) bool
	// after is given the states on both sides of an allowed step. In the second only the
	// units are filled in.
	after(value ID, e *catalog.Effect, from, to []ID) ID
}

// layOut lists the slots that the search needs, and sets the width of a state.
func (sp *Space) layOut() {
	sp.slots = nil
	if sp.Sys.Faults() != 0 {
		sp.slots = append(sp.slots, unusedFaults{sp.Sys})
	}
	if sp.Sys.Settings().Network == model.Causal {
		sp.slots = append(sp.slots, &causalOrders{sp: sp})
	}
	if sp.memories != nil {
		sp.slots = append(sp.slots, sp.memories)
	}
	if sp.Timed {
		sp.clocks = &clocks{sp: sp}
		sp.slots = append(sp.slots, sp.clocks)
	}
	sp.Width = len(sp.Nodes) + len(sp.slots)
	sp.Width += sp.Width % 2
}

func (sp *Space) slotsOf(state []ID) []ID { return state[len(state)-len(sp.slots):] }

// unusedFaults is the slot for a [system.Unused].
type unusedFaults struct{ sys *system.System }

func (unusedFaults) valueIn(w *system.World) ID { return ID(w.Unused()) }
func (unusedFaults) everyStep() bool            { return false }
func (f unusedFaults) newUpdater() updater      { return f }

func (f unusedFaults) allows(value ID, e *catalog.Effect) bool {
	_, affordable := f.sys.Spend(system.Unused(value), e.Kind)
	return affordable
}

func (f unusedFaults) after(value ID, e *catalog.Effect, _, _ []ID) ID {
	left, _ := f.sys.Spend(system.Unused(value), e.Kind)
	return ID(left)
}

func (sp *Space) affords(unused system.Unused, kind model.Kind) bool {
	_, affordable := sp.Sys.Spend(unused, kind)
	return affordable
}

// Unused is what is left of the faults in a state.
func (sp *Space) Unused(state []ID) system.Unused {
	if sp.Sys.Faults() == 0 {
		return 0
	}
	return system.Unused(state[len(state)-len(sp.slots)])
}
