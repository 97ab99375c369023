package space

import (
	"math/bits"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
	"github.com/dmxcheck/dmxcheck/model"
)

// An Observer is shown the steps that an [Expander] takes.
type Observer interface {
	// Fails is told that a step from a state is a mistake in the protocol's code.
	Fails(from ID)
	// Step reports whether a successor is within bounds. It sees the steps that are
	// [catalog.Instant], and all others if [Expander.ShowAll] is set.
	Step(from ID, before, after []ID, e *catalog.Effect) bool
}

// An Edge is a step from one state to another.
type Edge struct {
	// To is the number of the state that it leads to, or 0 if the graph lacks that.
	To ID
	// label has the effect, and in its low bits the result of [Edge.Gap].
	label uint32
}

// InBatch is the [Edge.To] of a successor that has yet to be given its number.
const InBatch = ^ID(0)

const gapBits = 5

// Effect is the ID of the step's.
func (e Edge) Effect() ID { return e.label >> gapBits }

// Gap is the least clock value that the renumbering after the step freed, or 0.
func (e Edge) Gap() int { return int(e.label % (1 << gapBits)) }

// An Expander is one worker's way to produce successors. Its fields may be changed
// between calls.
type Expander struct {
	// Batch collects the successors. When it fills up, Full must clear or grow it.
	Batch *store.Batch
	Full  func()
	// Backlog, unless nil, takes the successors that lie in later classes.
	Backlog *store.Backlog
	// SameClass skips the steps that lead to later classes. They remain among the Edges.
	SameClass bool

	Observer Observer
	ShowAll  bool
	// Keep, unless nil, has the last word on each successor.
	Keep func(from ID, successor []ID) bool
	// Edges, unless nil, has each step appended.
	Edges *[]Edge
	// EarlyTimers adds an edge for each armed timer that is not due.
	EarlyTimers bool

	sp                   *Space
	updaters             []updater
	everyStep, renumbers bool
	// from is the number of the state being expanded.
	from ID
	farSteps
}

// NewExpander returns an Expander with an empty batch.
func (sp *Space) NewExpander(observer Observer) *Expander {
	x := &Expander{Batch: store.NewBatch(sp.Width), Observer: observer, sp: sp, farSteps: newFarSteps(sp.Sys)}
	x.Full = x.Batch.Grow
	x.renumbers = sp.Sys.Renumbers()
	x.everyStep = slices.ContainsFunc(sp.slots, slot.everyStep)
	for _, s := range sp.slots {
		x.updaters = append(x.updaters, s.newUpdater())
	}
	return x
}

// Expand takes every step from a state, but for those in its sleep set.
func (x *Expander) Expand(number ID, state []ID, sleep sleepSet) {
	sp := x.sp
	x.from = number
	units, moves := sp.units.Items, sp.moves.Items
	effects := sp.Effects()
	last, unused := lastToStep(sleep), sp.Unused(state)
	// In general, no step can do without take.
	general := x.everyStep || x.renumbers || x.ShowAll || x.Keep != nil || x.Edges != nil
	for node, u := range state[:len(sp.Nodes)] {
		if node < last && sleep&receiverBit(ID(node)) == 0 {
			continue
		}
		at := units[u].moves.Load()
		if at == 0 {
			at = sp.listMoves(node, u)
		}
		for ; moves[at].effect != 0; at++ {
			m := moves[at]
			e := &effects[m.effect]
			switch {
			case node < last && int(e.Sender) != last:
			case e.Flags&catalog.Fault != 0 && !sp.affords(unused, e.Kind): // the slot would refuse it, more slowly
			case general || e.Flags != 0:
				x.take(state, m)
			case e.Gain == 0 || x.Backlog == nil && !x.SameClass:
				if x.Batch.Push(store.Origin{From: number, Sleep: sp.apply(x.Batch.Next(), state, m.to, e)}) {
					x.Full()
				}
			case x.Backlog != nil:
				room := x.Backlog.Add(e.Gain, e.Shift)
				store.SetOrigin(room, store.Origin{From: number, Sleep: sp.apply(room, state, m.to, e)})
			}
		}
	}
	if sp.Tracking != catalog.Plain {
		x.trackedRequests(state)
	}
	if x.mayReturn {
		x.bringBack(state)
	}
}

// Offer adds a state to the batch that no step has just led to.
func (x *Expander) Offer(state []ID, o store.Origin) {
	store.Copy(x.Batch.Next(), state)
	if x.Batch.Push(o) {
		x.Full()
	}
}

// apply writes the units that a step leads to, and returns their sleep set.
func (sp *Space) apply(next, state []ID, to ID, e *catalog.Effect) sleepSet {
	store.Copy(next, state)
	next[e.Node] = to
	sleep, posts := sleepSet(e.SleepsBelow), sp.Posts()
	for p := e.Posts; posts[p].Parcel != 0; p++ {
		node := posts[p].Node
		result := sp.changed(node, next[node], posts[p].Parcel)
		next[node] = result &^ deliverable
		sleep |= receiverBit(node) * (result / deliverable)
	}
	return sleep
}

// take is the body of the inner loop, with everything that an ordinary step can do without.
func (x *Expander) take(state []ID, m move) {
	sp := x.sp
	e := &sp.Effects()[m.effect]
	if !x.isOpen(state, m.effect, e) {
		return
	}
	next := x.Batch.Next()
	origin := store.Origin{From: x.from, Sleep: sp.apply(next, state, m.to, e)}
	if e.Flags&catalog.Cuts != 0 {
		sp.cut(next, e.Node)
	}
	slots := sp.slotsOf(next)
	for i, u := range x.updatersFor(e) {
		slots[i] = u.after(slots[i], e, state, next)
	}
	kept := !x.ShowAll && e.Flags&catalog.Instant == 0 || x.Observer.Step(x.from, state, next, e)
	var gaps catalog.StampSet
	if x.renumbers {
		gaps = sp.renumber(next)
	}
	kept = kept && (x.Keep == nil || x.Keep(x.from, next))
	if x.Edges != nil {
		x.addEdge(m.effect, gaps, kept)
	}
	switch {
	case !kept:
	case e.Gain != 0 && x.Backlog != nil:
		room := x.Backlog.Add(e.Gain, e.Shift)
		store.Copy(room, next)
		store.SetOrigin(room, origin)
	case x.Batch.Push(origin):
		x.Full()
	}
}

// updatersFor is empty if no slot cares about a step.
func (x *Expander) updatersFor(e *catalog.Effect) []updater {
	if x.everyStep || e.Flags&catalog.Fault != 0 {
		return x.updaters
	}
	return nil
}

// isOpen reports whether a step leads to a successor that is worth building.
func (x *Expander) isOpen(state []ID, effect ID, e *catalog.Effect) bool {
	slots := x.sp.slotsOf(state)
	for i, u := range x.updatersFor(e) {
		if u.allows(slots[i], e) {
			continue
		}
		if x.EarlyTimers && e.Kind == model.Timer {
			x.addEdge(effect, 0, false)
		}
		return false
	}
	switch {
	case e.Flags&catalog.Fails != 0:
		x.Observer.Fails(x.from)
	case e.Flags&catalog.EndsVictim != 0:
	case x.SameClass && e.Gain != 0:
		x.addEdge(effect, 0, false)
	default:
		return true
	}
	return false
}

func (x *Expander) addEdge(effect ID, gaps catalog.StampSet, inBatch bool) {
	if x.Edges == nil {
		return
	}
	if effect >= 1<<(32-gapBits) {
		limits.Halt(limits.ErrMemory)
	}
	edge := Edge{label: effect<<gapBits | ID(bits.TrailingZeros32(uint32(gaps)))%32}
	if inBatch {
		edge.To = InBatch
	}
	*x.Edges = append(*x.Edges, edge)
}

// Resolve gives the edges whose successors were in a batch the numbers that those got.
func Resolve(edges []Edge, numbers []ID) {
	for i := range edges {
		if edges[i].To == InBatch {
			edges[i].To, numbers = numbers[0], numbers[1:]
		}
	}
}
