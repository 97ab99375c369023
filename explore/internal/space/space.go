// Package space turns the steps in a catalog into states and their successors.
//
// Each node is interned together with its inbox, as a unit. A state is one unit for each
// node, followed by its slots (slots.go). A unit remembers its moves, and what each
// arriving parcel turns it into, so a successor is a few look-ups that take no lock.
package space

import (
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ID is the number of a unit, or of something in the catalog.
type ID = intern.ID

// A Space is the units of one system. It is safe for concurrent use.
type Space struct {
	*catalog.Catalog
	// Width is the number of IDs in a state: even, to be handled two at a time.
	Width int
	// Absorber is nil in a space that has every state.
	Absorber Absorber

	// slots take up the end of a state. The clocks, if any, come last.
	slots    []slot
	clocks   *clocks
	memories *memories

	units   *offheap.Array[unit]
	details *offheap.Array[Detail]
	moves   *offheap.Array[move]
	// unitsInUse and movesInUse are handed out to the nodes in blocks.
	unitsInUse, movesInUse atomic.Int64
	byNode                 []nodeUnits
}

// An Absorber is a reduction. It takes deliveries the moment that they are possible.
type Absorber interface {
	// Absorb returns a local and an inbox after such deliveries. The origin is the unit
	// that will remember the result, or 0 for the initial state. The node's lock is held.
	Absorb(node int, origin, local, inbox ID) (ID, ID)
}

// nodeUnits is one node's part of a space, under that node's lock.
type nodeUnits struct {
	// unitOf has a map by inbox for each local. A class has few locals, so theirs stay in the cache.
	unitOf       []intern.Map
	units, moves block
	buffer       []move
	_            [64]byte // keeps two nodes off one cache line
}

// A block is a range of an array that its owner may fill.
type block struct{ next, end ID }

// A unit holds, in one cache line, what the inner loop needs.
type unit struct {
	census Census
	// moves is where the unit's start, or 0 until they are needed.
	moves atomic.Uint32
	// more are units that serve only to continue changes, in a tree that branches on
	// the bits of the change.
	more [2]atomic.Uint32
	// changes has a change in each high half, and the unit that results in the low half.
	changes [6]atomic.Uint64
}

// A Detail holds the rest of a unit, with what searches often read of its local.
type Detail struct {
	Local, Inbox ID
	Phase        model.Phase

	returns             model.Kind
	mayRequest, tainted bool
	clock, asked        uint32
	stamps              catalog.StampSet
}

// A move is a step of a unit. A zero move ends a list of them.
type move struct{ to, effect ID }

// New returns an empty Space, which must be freed. The absorber may be nil.
func New(c *catalog.Catalog, absorber Absorber, meter *limits.Meter) *Space {
	size := meter.Reservation()
	sp := &Space{
		Catalog: c, Absorber: absorber, byNode: make([]nodeUnits, len(c.Nodes)),
		units: offheap.New[unit](size), details: offheap.New[Detail](size), moves: offheap.New[move](size),
	}
	sp.unitsInUse.Store(1)
	sp.movesInUse.Store(1)
	sp.layOut()
	return sp
}

// Free returns the memory of the units to the system.
func (sp *Space) Free() {
	sp.units.Free()
	sp.details.Free()
	sp.moves.Free()
}

// Units is more than the highest ID of a unit.
func (sp *Space) Units() int { return int(sp.unitsInUse.Load()) }

// Detail describes a unit.
func (sp *Space) Detail(u ID) *Detail { return &sp.details.Items[u] }

// Local returns that of a node in a state.
func (sp *Space) Local(state []ID, node int) *catalog.Local {
	return sp.Nodes[node].Local(sp.details.Items[state[node]].Local)
}

// take returns the first of n free items, refilling the block from a shared counter.
func (b *block) take(n ID, inUse *atomic.Int64, grow func(int)) ID {
	if b.next+n > b.end {
		size := max(n, 64)
		end := inUse.Add(int64(size))
		if end > deliverable {
			limits.Halt(limits.ErrMemory)
		}
		grow(int(end))
		b.next, b.end = ID(end)-size, ID(end)
	}
	b.next += n
	return b.next - n
}

func (sp *Space) newUnit(t *catalog.NodeTable) ID {
	return sp.byNode[t.Index].units.take(1, &sp.unitsInUse, func(n int) {
		sp.units.Grow(n)
		sp.details.Grow(n)
	})
}

// internUnit needs the node's lock, as do all methods that are given its table.
func (sp *Space) internUnit(t *catalog.NodeTable, local, inbox ID) ID {
	own := &sp.byNode[t.Index]
	for int(local) >= len(own.unitOf) {
		own.unitOf = append(intern.Roomy(own.unitOf), intern.Map{})
	}
	table := &own.unitOf[local]
	if known := table.Get(inbox); known != 0 {
		return known
	}
	u, l := sp.newUnit(t), t.Local(local)
	t.Reach(l)
	sp.units.Items[u].census = censusOf(l, inbox)
	d := &sp.details.Items[u]
	*d = Detail{
		Local: local, Inbox: inbox, Phase: l.Phase,
		returns: l.Returns, mayRequest: l.MayRequest, tainted: l.Tainted,
		clock: uint32(l.Clock), asked: uint32(l.Asked),
	}
	if l.Stamps != 0 {
		d.stamps = l.Stamps | t.InboxStamps(inbox)
	}
	table.Put(inbox, u)
	return u
}

// settle returns the unit for a local and an inbox, less the messages that the network
// loses and those that are absorbed at once.
func (sp *Space) settle(t *catalog.NodeTable, origin, local, inbox ID) ID {
	if len(sp.slots) > 0 { // only a fault loses messages, and faults have a slot
		inbox = t.Held(t.Local(local), inbox)
	}
	if sp.Absorber != nil {
		local, inbox = sp.Absorber.Absorb(t.Index, origin, local, inbox)
	}
	return sp.internUnit(t, local, inbox)
}

func (sp *Space) moveOf(t *catalog.NodeTable, u, stepID, inbox ID) move {
	t.MarkPossible(stepID)
	step := t.Step(stepID)
	return move{sp.settle(t, u, step.To, inbox), step.Effect}
}

// listMoves works out a unit's moves, in an order that depends on content alone.
func (sp *Space) listMoves(node int, u ID) ID {
	t, own := sp.Nodes[node], &sp.byNode[node]
	t.Lock()
	defer t.Unlock()
	if first := sp.units.Items[u].moves.Load(); first != 0 {
		return first
	}
	d, moves := &sp.details.Items[u], own.buffer[:0]
	for _, step := range t.OwnSteps(d.Local) {
		moves = append(moves, sp.moveOf(t, u, step, d.Inbox))
	}
	for _, head := range t.Heads(d.Inbox) {
		for i, fate := range sp.Message(head.Message).Fates {
			rest := head.Rest
			if i > 0 && sp.Input(fate).Step.Kind == model.Duplicate {
				rest = d.Inbox
			}
			moves = append(moves, sp.moveOf(t, u, t.StepBy(d.Local, fate), rest))
		}
	}
	own.buffer = moves
	first := own.moves.take(ID(len(moves)+1), &sp.movesInUse, sp.moves.Grow)
	copy(sp.moves.Items[first:], moves)
	sp.units.Items[u].moves.Store(first)
	return first
}

// Forget drops what is known about where a unit leads. No search may be running.
func (sp *Space) Forget(u ID) {
	at := &sp.units.Items[u]
	at.moves.Store(0)
	clear(at.changes[:])
	for i := range at.more {
		if more := at.more[i].Load(); more != 0 {
			sp.Forget(more)
		}
	}
}

// MayReturn reports whether a unit's node is down, and may come back.
func (sp *Space) MayReturn(u ID) bool { return sp.details.Items[u].returns != 0 }

// Initial returns the state in which every run starts.
func (sp *Space) Initial() []ID {
	return sp.stateOf(sp.Sys.Start(), 0, func(t *catalog.NodeTable, local, inbox ID) ID {
		return sp.settle(t, 0, local, inbox)
	})
}

// StateOf returns the state that stands for a world as it is, with nothing absorbed.
// The victim is that of [catalog.Causes], or none.
func (sp *Space) StateOf(w *system.World, victim model.Node) []ID {
	return sp.stateOf(w, victim, sp.internUnit)
}

func (sp *Space) stateOf(w *system.World, victim model.Node, unitOf func(*catalog.NodeTable, ID, ID) ID) []ID {
	state := make([]ID, sp.Width)
	for index, t := range sp.Nodes {
		var messages []ID
		for _, from := range sp.Sys.Nodes() {
			for i, e := range w.Channel(from, t.Node) {
				tainted := victim != 0 && w.Carried(from, t.Node, i).Has(victim)
				messages = append(messages, sp.InternMessage(e.Message, tainted))
			}
		}
		note := catalog.Note{Victim: t.Node == victim, Tainted: w.Heard(t.Node).Has(victim)}
		note.Later = w.Phase(t.Node) != model.Idle && w.Ahead(t.Node).Has(victim)
		// No worker runs at the same time, so the node's lock is not needed.
		state[index] = unitOf(t, t.InternLocal(w.Local(t.Node), note), t.InternInbox(messages))
	}
	for i, slot := range sp.slots {
		sp.slotsOf(state)[i] = slot.valueIn(w)
	}
	return state
}
