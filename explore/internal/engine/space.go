package engine

import (
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A space interns each node together with its inbox, as a unit. A state is then
// one id for each node, followed where needed by the unused faults and the causal
// order, and a successor is a few look-ups that take no lock.
type space struct {
	*catalog
	// width is the number of ids in a state: even, to be handled two at a time.
	width                int
	faultSlot, orderSlot int // 0 if there is none
	// reduction is nil in a space that has every state.
	reduction *reduction

	units   *offheap.Array[unit]
	details *offheap.Array[detail]
	moves   *offheap.Array[move]
	// unitsInUse and movesInUse are handed out to the shelves in blocks.
	unitsInUse, movesInUse atomic.Int64
	shelves                []shelf
}

// A shelf is one site's part of a space, under that site's lock.
type shelf struct {
	unitOf       intern.Pairs // local and inbox
	units, moves block
	buffer       []move
	_            [64]byte // keeps two shelves off one cache line
}

// A block is a range of an array that its owner may fill.
type block struct{ next, end id }

// A unit holds, in one cache line, what the inner loop needs.
type unit struct {
	census census
	// moves is where the unit's start, or 0 until they are needed.
	moves atomic.Uint32
	// more are units that serve only to continue changes, in a tree that branches on
	// the bits of the change.
	more [2]atomic.Uint32
	// changes has a parcel or a renumbering in each high half, and the unit that
	// results in the low half.
	changes [6]atomic.Uint64
}

// A detail holds the rest of a unit.
type detail struct {
	local, inbox id
	clock, asked uint32
	stamps       stampSet
	phase        model.Phase
	returns      model.Kind
	mayRequest   bool
	tainted      bool
}

// A move is a step of a unit. A zero move ends a list of them.
type move struct{ to, effect id }

// A census counts nodes in bit fields, so that a state's is the sum of its units'.
type census uint32

const (
	oneWaiting census = 1 << (7 * iota)
	oneCritical
	oneObliged
	oneOvertaker
	oneVictim

	countMask  = 1<<7 - 1
	insiders   = countMask * oneCritical
	overtakers = countMask * oneOvertaker
	victims    = oneVictim
)

func (c census) unpack() properties.Census {
	return properties.Census{Waiting: int(c & countMask), Critical: int(c / oneCritical & countMask), Obliged: c/oneObliged&countMask != 0}
}

func newSpace(c *catalog, meter *Meter) *space {
	size := meter.Reservation()
	sp := &space{
		catalog: c, width: len(c.sites), shelves: make([]shelf, len(c.sites)),
		units: offheap.New[unit](size), details: offheap.New[detail](size), moves: offheap.New[move](size),
	}
	sp.unitsInUse.Store(1)
	sp.movesInUse.Store(1)
	if c.sys.Faults() != 0 {
		sp.faultSlot = sp.width
		sp.width++
	}
	if c.sys.Settings().Network == model.Causal {
		sp.orderSlot = sp.width
		sp.width++
	}
	sp.width += sp.width % 2
	return sp
}

func (sp *space) free() {
	sp.units.Free()
	sp.details.Free()
	sp.moves.Free()
}

func (sp *space) censusOf(state []id) (sum census) {
	units := sp.units.Items
	for _, u := range state[:len(sp.sites)] {
		sum += units[u].census
	}
	return sum
}

// claim returns the first of n free items, refilling the block from a shared counter.
func (b *block) claim(n id, inUse *atomic.Int64, grow func(int)) id {
	if b.next+n > b.end {
		size := max(n, 64)
		end := inUse.Add(int64(size))
		if end > maxStates {
			limits.Halt(ErrMemory)
		}
		grow(int(end))
		b.next, b.end = id(end)-size, id(end)
	}
	b.next += n
	return b.next - n
}

func (sp *space) newUnit(s *site) id {
	return sp.shelves[s.slot].units.claim(1, &sp.unitsInUse, func(n int) {
		sp.units.Grow(n)
		sp.details.Grow(n)
	})
}

// unit interns a local with an inbox. It needs the site's lock.
func (sp *space) unit(s *site, localID, inboxID id) id {
	table := &sp.shelves[s.slot].unitOf
	if known := table.Get(localID, inboxID); known != 0 {
		return known
	}
	u, l := sp.newUnit(s), s.locals[localID]
	if !l.inState {
		l.inState, s.reached = true, append(s.reached, l)
	}
	inside := l.Phase == model.Critical
	sp.units.Items[u].census = oneWaiting*census(count(l.Phase == model.Waiting)) + oneCritical*census(count(inside)) +
		oneObliged*census(count(inside || inboxID != emptyInbox || len(l.Timers) > 0)) +
		oneOvertaker*census(count(inside && l.later)) + oneVictim*census(count(l.victim))
	sp.details.Items[u] = detail{
		local: localID, inbox: inboxID, clock: uint32(l.Clock), asked: uint32(l.asked), stamps: l.stamps | s.inboxes[inboxID].stamps,
		phase: l.Phase, returns: l.Returns, mayRequest: s.sys.MayRequest(s.node, l.Local), tainted: l.tainted,
	}
	table.Put(localID, inboxID, u)
	return u
}

// settle returns what a unit turns into: itself, less what a reduction lets it
// absorb at once, and with no inbox if the node is down.
func (sp *space) settle(s *site, origin, localID, inboxID id) id {
	if inboxID != emptyInbox && s.locals[localID].Phase == model.Down {
		inboxID = emptyInbox
	}
	if sp.reduction != nil {
		localID, inboxID = sp.reduction.absorb(s, origin, localID, inboxID)
	}
	return sp.unit(s, localID, inboxID)
}

func (sp *space) move(s *site, u, stepID, inboxID id) move {
	s.take(stepID)
	st := s.steps[stepID]
	return move{sp.settle(s, u, st.to, inboxID), st.effect}
}

// listMoves works out a unit's moves, in an order that depends on content alone.
func (sp *space) listMoves(slot int, u id) id {
	s, shelf := sp.sites[slot], &sp.shelves[slot]
	s.Lock()
	defer s.Unlock()
	if first := sp.units.Items[u].moves.Load(); first != 0 {
		return first
	}
	d, moves := sp.details.Items[u], shelf.buffer[:0]
	for _, own := range s.ownSteps(d.local) {
		moves = append(moves, sp.move(s, u, own, d.inbox))
	}
	for _, h := range s.heads(d.inbox) {
		for _, fate := range s.messages.At(h.message).fates {
			rest := h.rest
			if s.inputs.At(fate).step.Kind == model.Duplicate {
				rest = d.inbox
			}
			moves = append(moves, sp.move(s, u, s.step(d.local, fate), rest))
		}
	}
	shelf.buffer = moves
	first := shelf.moves.claim(id(len(moves)+1), &sp.movesInUse, sp.moves.Grow)
	copy(sp.moves.Items[first:], moves)
	sp.units.Items[u].moves.Store(first)
	return first
}

// newHead marks the result of a parcel that could be delivered at once.
const newHead = 1 << 31

// changed returns what a parcel, or a renumbering, turns a unit into. For a parcel
// the result may carry newHead, which the caller must take off.
func (sp *space) changed(slot, u, change id) id {
	units := sp.units.Items
	for at, path := u, change; at != 0; at, path = units[at].more[path%2].Load(), path/2 {
		changes := &units[at].changes
		for i := range changes {
			if entry := changes[i].Load(); id(entry>>32) == change {
				return id(entry)
			}
		}
	}
	return sp.learnChange(sp.sites[slot], u, change)
}

func (sp *space) learnChange(s *site, u, change id) id {
	s.Lock()
	defer s.Unlock()
	var result id
	if d := &sp.details.Items[u]; change&renumbering != 0 {
		result = sp.renumberUnit(s, d, stampSet(change&^renumbering))
	} else {
		result = sp.settle(s, u, d.local, s.with(d.inbox, change)) | newHead*count(!s.queuesUp(d.inbox, change))
	}
	for at, path := &sp.units.Items[u], change; ; path /= 2 {
		for i := range at.changes {
			if entry := at.changes[i].Load(); entry == 0 || id(entry>>32) == change {
				at.changes[i].Store(uint64(change)<<32 | uint64(result))
				return result
			}
		}
		more := &at.more[path%2]
		if more.Load() == 0 {
			more.Store(sp.newUnit(s))
		}
		at = &sp.units.Items[more.Load()]
	}
}

// stateOf returns the state that stands for a world, as it is or with all absorbed
// that may be. The victim is that of the watch [Causes], or none.
func (sp *space) stateOf(w *system.World, victim model.Node, absorb bool) []id {
	state := make([]id, sp.width)
	for slot, s := range sp.sites {
		var messages []id
		for _, from := range sp.sys.Nodes() {
			for i, e := range w.Channel(from, s.node) {
				messages = append(messages, sp.message(e.Message, victim != 0 && w.Carried(from, s.node, i).Has(victim)))
			}
		}
		n := note{victim: s.node == victim, tainted: w.Heard(s.node).Has(victim), later: w.Ahead(s.node).Has(victim)}
		// No worker runs at the same time, so the site's lock is not needed.
		localID, inboxID := s.local(w.Local(s.node), n), s.inbox(messages, 0)
		if absorb {
			state[slot] = sp.settle(s, 0, localID, inboxID)
		} else {
			state[slot] = sp.unit(s, localID, inboxID)
		}
	}
	if sp.faultSlot != 0 {
		state[sp.faultSlot] = id(w.Unused())
	}
	if sp.orderSlot != 0 {
		state[sp.orderSlot] = sp.order(w.Order())
	}
	return state
}
