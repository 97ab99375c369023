// Package cycles looks for the fair cycles on which a node waits for ever.
package cycles

import (
	"math/bits"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/scc"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ID is the number of a state, or of something in a catalog.
type ID = intern.ID

// A Graph is states of a space, and the steps between them.
type Graph struct {
	States *store.Set
	// Len is the highest number of a state whose edges are known.
	Len int
	// Edges lists those of a state. An armed timer has one even if it is not due.
	Edges func(state ID) []space.Edge
	// Successors appends where those edges lead that may lie on a cycle.
	Successors func(dst []ID, state ID) []ID
}

// A duty is a step that a fair run cannot put off for ever; [properties.Starved] is
// the definition. Here it is a number, the same wherever the duty is open, or 0 for none.
type duty = ID

// A dutyRecord describes a duty.
type dutyRecord struct {
	step system.Step
	// message is set if that one alone is the duty, and latest is its largest clock value.
	message ID
	latest  int
}

// A Finder finds the cycles of a graph on which a node waits throughout, although every
// duty is at some point done, started afresh or not open. It serves one goroutine.
type Finder struct {
	sp    *space.Space
	meter *limits.Meter
	graph Graph

	dutyOf  []duty // by effect
	records []dutyRecord
	numbers map[dutyRecord]duty

	// components are those of the states in which one node waits.
	components scc.Finder
	waiting    []uint64
	// effort is how many more edges may be tried to prove a lasso the shortest.
	effort int
}

// NewFinder returns a Finder for graphs of a space.
func NewFinder(sp *space.Space, meter *limits.Meter) *Finder {
	return &Finder{sp: sp, meter: meter, records: make([]dutyRecord, 1), numbers: map[dutyRecord]duty{}}
}

// BytesPerState is about what a Finder needs.
const BytesPerState = 5

// unknown marks an effect whose duty has not been worked out.
const unknown = ^duty(0)

func (f *Finder) duty(e space.Edge) duty {
	effect := e.Effect()
	for int(effect) >= len(f.dutyOf) {
		f.dutyOf = append(f.dutyOf, unknown)
	}
	if f.dutyOf[effect] == unknown {
		f.dutyOf[effect] = f.number(f.sp.Input(f.sp.Effects()[effect].Input))
	}
	return f.dutyOf[effect]
}

func (f *Finder) number(in *catalog.Input) duty {
	record := dutyRecord{step: in.Step}
	switch {
	case !system.Obligatory(in.Step.Kind):
		return 0
	case in.Message == 0:
	case f.sp.Sys.KeepsOrder():
		record.step.Kind = model.Deliver
	default:
		record.message = in.Message
		record.latest = bits.Len32(uint32(f.sp.Message(in.Message).Stamps) >> 1)
	}
	if f.numbers[record] == 0 {
		f.numbers[record] = duty(len(f.records))
		f.records = append(f.records, record)
	}
	return f.numbers[record]
}

// Starving lists, in order, the states on fair cycles on which a node waits throughout.
func (f *Finder) Starving(g Graph, node int) (states []ID) {
	f.graph = g
	size := int(g.States.End())
	if !f.markWaiting(node, size) {
		return nil
	}
	if more := size - cap(f.components.Label); more > 0 {
		f.meter.Require(4 * int64(more))
	}
	looked := 0
	waits := func(state ID) bool {
		looked++
		if looked%(1<<14) == 0 {
			f.meter.Require(0)
		}
		return f.waiting[state/64]&(1<<(state%64)) != 0
	}
	whereItWaits := scc.Graph{Size: size, Successors: g.Successors, Included: waits}
	f.components.Find(whereItWaits, func(members []ID, cyclic bool) {
		if cyclic && f.fair(members) {
			states = append(states, members...)
		}
	})
	slices.Sort(states)
	return states
}

// markWaiting reports whether the node waits anywhere. One bit a state stays in the
// cache, where the states themselves would not.
func (f *Finder) markWaiting(node, size int) (somewhere bool) {
	f.waiting = append(f.waiting[:0], make([]uint64, size/64+1)...)
	for number := ID(1); int(number) <= f.graph.Len; number++ {
		state := f.graph.States.State(number)
		if state[0] != 0 && f.sp.Waits(state, node) {
			f.waiting[number/64] |= 1 << (number % 64)
			somewhere = true
		}
	}
	return somewhere
}

func (f *Finder) sameComponent(a, b ID) bool { return f.components.Label[a] == f.components.Label[b] }

// open lists the duties of a state.
func (f *Finder) open(state ID) (duties []duty) {
	for _, e := range f.graph.Edges(state) {
		if d := f.duty(e); d != 0 && !slices.Contains(duties, d) {
			duties = append(duties, d)
		}
	}
	return duties
}

// discharges reports whether an edge does a duty, starts its timer afresh, or leads to a
// state whose edges show that it is not open. A message that is put off for ever ends up
// with stamps that no renumbering changes, so an edge that renumbers it discharges it too.
func (f *Finder) discharges(e space.Edge, onward []space.Edge, d duty) bool {
	is := func(e space.Edge) bool { return f.duty(e) == d }
	if is(e) {
		return true
	}
	record, effect := &f.records[d], &f.sp.Effects()[e.Effect()]
	switch {
	case e.Gap() != 0 && e.Gap() < record.latest:
		return true
	case record.step.Kind == model.Timer && record.step.Node == f.sp.Nodes[effect.Node].Node:
		if f.sp.Rearms(effect, record.step.Timer) {
			return true
		}
	}
	return !slices.ContainsFunc(onward, is)
}

// after returns the duties that are still pending after an edge. It reuses their slice.
func (f *Finder) after(e space.Edge, pending []duty) []duty {
	onward := f.graph.Edges(e.To)
	return slices.DeleteFunc(pending, func(d duty) bool { return f.discharges(e, onward, d) })
}

// fair reports whether a cyclic component has a fair cycle. If any has, so has the one
// that takes all its edges.
func (f *Finder) fair(members []ID) bool {
	pending := f.open(members[0])
	for i, state := range members {
		if i%(1<<12) == 1<<12-1 {
			f.meter.Require(0)
		}
		for _, e := range f.graph.Edges(state) {
			if !f.sameComponent(e.To, state) {
				continue
			}
			pending = f.after(e, pending)
			if len(pending) == 0 {
				return true
			}
		}
	}
	return false
}
