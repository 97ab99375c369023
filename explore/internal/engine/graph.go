package engine

import (
	"math/bits"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Graph is states and the steps between them. States are numbered from 1, the
// initial one, in breadth-first order, and the same way on every run.
type Graph struct {
	crew  *crew
	edges *offheap.Array[Edge]
	// starts has the index of each state's first edge, for those below started.
	starts          *offheap.Array[uint32]
	started         id
	count, resolved int
}

// An Edge is a step.
type Edge struct {
	// To is the state that it leads to, or 0 if that is out of bounds.
	To uint32
	// label has the effect, and in its low bits the least clock value that the
	// renumbering after the step freed, or 0.
	label uint32
}

const gapBits = 5

func (e Edge) effect() id { return e.label >> gapBits }

// Graph starts a graph, which [Graph.Extend] fills in. It must be closed.
func (e *Engine) Graph() (g *Graph, err error) {
	err = limits.Attempt(func() {
		s, size := e.newSearch(e.full, Query{Paths: true}), e.meter.Reservation()
		g = &Graph{crew: s.newCrew(), edges: offheap.New[Edge](size), starts: offheap.New[uint32](size)}
		g.crew.start()
		s.graph, s.careful, s.sleepMask = g, true, 0
	})
	return g, err
}

// Close frees the graph's memory.
func (g *Graph) Close() {
	g.crew.set.free()
	g.edges.Free()
	g.starts.Free()
}

// Extend expands layers of states until there are at least as many as wanted, and
// reports whether that is all of them. An error is the reason why it had to stop.
func (g *Graph) Extend(wanted int) (complete bool, err error) {
	c := g.crew
	for g.Len() < wanted && c.deeper() {
		if c.running() {
			g.startEdgesOf(c.expanded)
		}
	}
	if reason := c.stopped.Load(); reason != nil {
		return false, *reason
	}
	return int64(c.expanded) == c.set.top.Load(), nil
}

// ExtendWithin is [Graph.Extend], but starts no layer that would take [Graph.Len]
// beyond a limit. In a large system one layer can dwarf all those before it.
func (g *Graph) ExtendWithin(limit int) (complete bool, err error) {
	for !complete && err == nil && g.crew.set.top.Load()-1 <= int64(limit) {
		complete, err = g.Extend(g.Len() + 1)
	}
	return complete, err
}

func (g *Graph) startEdgesOf(state id) {
	g.starts.Grow(int(state) + 1)
	for ; g.started <= state; g.started++ {
		g.starts.Items[g.started] = uint32(g.count)
	}
}

// unresolved stands for the target of an edge whose state is still in the batch.
const unresolved = ^id(0)

func (g *Graph) addEdge(from, effect id, gaps stampSet, withinBounds bool) {
	if g.count == int(^uint32(0)>>1) || effect >= 1<<(32-gapBits) {
		limits.Halt(ErrMemory)
	}
	if g.started <= from {
		g.startEdgesOf(from)
	}
	g.edges.Grow(g.count + 1)
	g.edges.Items[g.count] = Edge{unresolved * count(withinBounds), effect<<gapBits | id(bits.TrailingZeros32(uint32(gaps)))%32}
	g.count++
}

func (g *Graph) resolveEdge(to id) {
	for g.edges.Items[g.resolved].To != unresolved {
		g.resolved++
	}
	g.edges.Items[g.resolved].To = to
	g.resolved++
}

// Len is the number of states whose edges are known.
func (g *Graph) Len() int { return int(g.crew.expanded) - 1 }

// Edges lists the steps from a state, up to number [Graph.Len]. In a graph that
// is not complete they may lead beyond it.
func (g *Graph) Edges(state uint32) []Edge {
	return g.edges.Items[g.starts.Items[state]:g.starts.Items[state+1]]
}

// Phase is that of the node with the given index in a state.
func (g *Graph) Phase(state uint32, node int) model.Phase {
	return g.crew.in.details.Items[g.crew.set.state(state)[node]].phase
}

// Step says what happens along an edge. Its Index is not set.
func (g *Graph) Step(e Edge) system.Step {
	sp := g.crew.in
	return sp.inputs.At(sp.effects.Items[e.effect()].input).step
}

// Consumed is the message that an edge delivers, loses or duplicates, if any.
func (g *Graph) Consumed(e Edge) (m system.Message, ok bool) {
	sp := g.crew.in
	consumed := sp.inputs.At(sp.effects.Items[e.effect()].input).message
	if consumed == 0 {
		return m, false
	}
	return sp.messages.At(consumed).Message, true
}
