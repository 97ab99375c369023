package search

import (
	"math"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
)

// A Graph is a breadth-first search that keeps its edges. States are numbered from 1,
// the initial one, and the same way on every run.
type Graph struct {
	*Search
	edges *offheap.Array[space.Edge]
	// ends has, for each state up to last, where its edges end and the next one's begin.
	ends *offheap.Array[uint32]
	last int
}

// NewGraph starts a graph, which [Graph.Extend] fills in. It must be freed. With
// earlyTimers, a timer that is armed but not due has an edge that leads nowhere.
func NewGraph(plan Plan, earlyTimers bool) *Graph {
	plan.InTurns, plan.Parents = true, true
	size := plan.Meter.Reservation()
	g := &Graph{Search: New(plan), edges: offheap.New[space.Edge](size), ends: offheap.New[uint32](size)}
	g.ends.Grow(1)
	g.Start()
	g.graph = g
	for _, w := range g.main.workers {
		w.expander.Edges = &w.edges
		w.expander.EarlyTimers = earlyTimers
	}
	return g
}

// Free returns the memory to the system.
func (g *Graph) Free() {
	g.Search.Free()
	g.edges.Free()
	g.ends.Free()
}

// Extend expands layers of states until [Graph.Len] is at least as wanted, and reports
// whether that is all of them. An error is the reason why it had to stop.
func (g *Graph) Extend(wanted int) (complete bool, err error) {
	for more := true; more && g.Len() < wanted; {
		more = g.deeper()
	}
	err = g.Stopped()
	return err == nil && g.main.expanded == g.main.set.End(), err
}

// Len is the number of states whose edges are known.
func (g *Graph) Len() int { return int(g.main.expanded) - 1 }

// Edges lists the steps from a state, up to number [Graph.Len]. In a graph that
// is not complete they may lead beyond it.
func (g *Graph) Edges(state ID) []space.Edge {
	return g.edges.Items[g.ends.Items[state-1]:g.ends.Items[state]]
}

// addEdges takes those of a worker's chunk, whose successors have just been numbered.
func (g *Graph) addEdges(w *worker) {
	space.Resolve(w.edges, w.expander.Batch.Numbers())
	start := int(g.ends.Items[g.last])
	if start+len(w.edges) > math.MaxInt32 {
		limits.Halt(limits.ErrMemory)
	}
	g.edges.Grow(start + len(w.edges))
	copy(g.edges.Items[start:], w.edges)
	g.ends.Grow(g.last + 1 + len(w.edgeEnds))
	for _, end := range w.edgeEnds {
		g.last++
		g.ends.Items[g.last] = uint32(start) + end
	}
	w.edges, w.edgeEnds = w.edges[:0], w.edgeEnds[:0]
}
