package space

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// memories is the slot for a [properties.Memory]. A step leaves it as it is: the
// [Observer] of the expander, which can run rules, then calls [Space.Remember].
type memories struct {
	observer *properties.Observer
	// place is the slot's in a state.
	place int
	mu    intern.SpinLock
	all   intern.Table[properties.Memory]
}

// valueIn is right only for the initial state, since a world does not know its past.
func (m *memories) valueIn(w *system.World) ID {
	seen, _ := m.observer.ObserveStart(w) // the observation says if it failed
	return m.intern(m.observer.Next("", seen))
}

func (m *memories) everyStep() bool                                 { return true }
func (m *memories) newUpdater() updater                             { return m }
func (m *memories) allows(ID, *catalog.Effect) bool                 { return true }
func (m *memories) after(value ID, _ *catalog.Effect, _, _ []ID) ID { return value }

func (m *memories) intern(memory properties.Memory) ID {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.all.Intern([]byte(memory), memory)
}

// Observe adds the memory of a property's observer to the states of an empty space.
func (sp *Space) Observe(observer *properties.Observer) {
	sp.memories = &memories{observer: observer}
	sp.layOut()
	sp.memories.place = sp.Width - len(sp.slots) + slices.Index(sp.slots, slot(sp.memories))
}

// Observed returns the observer whose memory the states have, or nil.
func (sp *Space) Observed() *properties.Observer {
	if sp.memories == nil {
		return nil
	}
	return sp.memories.observer
}

// MemoryWord is the word of a state that stands for its memory.
func (sp *Space) MemoryWord(state []ID) *ID { return &state[sp.memories.place] }

// Memory returns that of a state.
func (sp *Space) Memory(state []ID) properties.Memory {
	return *sp.memories.all.At(*sp.MemoryWord(state))
}

// Remember sets the memory of a state.
func (sp *Space) Remember(state []ID, memory properties.Memory) {
	*sp.MemoryWord(state) = sp.memories.intern(memory)
}

// Waiters is how many could wait for ever: the nodes P1..PN, or in their place an observer.
func (sp *Space) Waiters() int {
	if sp.memories != nil {
		return 1
	}
	return sp.Sys.Settings().Nodes
}

// Waits reports whether one of the [Space.Waiters] waits in a state.
func (sp *Space) Waits(state []ID, waiter int) bool {
	if sp.memories != nil {
		return sp.Observed().Standing(sp.Memory(state)) == properties.Expecting
	}
	return sp.Detail(state[waiter]).Phase == model.Waiting
}
