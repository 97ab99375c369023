package engine

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/judge"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Graph is states and the steps between them, for those who count or measure runs.
type Graph struct {
	*search.Graph
	space *space.Space
}

// An Edge is a step.
type Edge = space.Edge

// Graph starts a graph, which [Graph.ExtendWithin] fills in. It must be closed.
func (e *Engine) Graph() (*Graph, error) {
	g, err := e.graph(Query{}, false)
	return &Graph{g, e.full}, err
}

func (e *Engine) graph(q Query, earlyTimers bool) (g *search.Graph, err error) {
	err = limits.Attempt(func() { g = search.NewGraph(e.plan(e.full, q, judge.Everything(e.sys)), earlyTimers) })
	return g, err
}

// Close frees the graph's memory.
func (g *Graph) Close() { g.Free() }

// ExtendWithin is [search.Graph.Extend], but starts no layer that would take the graph's
// length beyond a limit. In a large system one layer can dwarf all those before it.
func (g *Graph) ExtendWithin(limit int) (complete bool, err error) {
	for !complete && err == nil && int(g.Visited().End())-1 <= limit {
		complete, err = g.Extend(g.Len() + 1)
	}
	return complete, err
}

// Phase is that of the node with the given index in a state.
func (g *Graph) Phase(state uint32, node int) model.Phase {
	return g.space.Detail(g.Visited().State(state)[node]).Phase
}

func (g *Graph) input(e Edge) *catalog.Input {
	return g.space.Input(g.space.Effects()[e.Effect()].Input)
}

// Step says what happens along an edge. Its Index is not set.
func (g *Graph) Step(e Edge) system.Step { return g.input(e).Step }

// Consumed is the message that an edge delivers, loses or duplicates, if any.
func (g *Graph) Consumed(e Edge) (m system.Message, ok bool) {
	if consumed := g.input(e).Message; consumed != 0 {
		return g.space.Message(consumed).Message, true
	}
	return m, false
}
