// Package reference is for tests only. It has the plain explorer that every
// optimisation is held to, and protocols made up to try them on.
package reference

import (
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Graph is every state of a system, in breadth-first order.
type Graph struct{ states []*state }

type state struct {
	world *system.World
	depth int
	edges []edge
}

type edge struct {
	step system.Step
	// after is the world before renumbering, and to its state, or nil if out of bounds.
	after *system.World
	to    *state
}

// Explore returns the graph of a system, with prompts and causal pasts if it is for
// fifo. It returns nil if there are more states than the limit.
func Explore(sys *system.System, forFIFO bool, limit int) (*Graph, error) {
	g, known, bounds := &Graph{}, map[string]*state{}, properties.Bounds(sys.Protocol())
	visit := func(w *system.World, depth int) (*state, error) {
		if out, err := properties.OutOfBounds(bounds, w); out || err != nil {
			return nil, err
		}
		w = w.Renumbered()
		key := w.Fingerprint()
		if forFIFO {
			key += pasts(w)
		}
		if known[key] == nil {
			known[key] = &state{world: w, depth: depth}
			g.states = append(g.states, known[key])
		}
		return known[key], nil
	}
	if _, err := visit(sys.Start(), 0); err != nil {
		return nil, err
	}
	for i := 0; i < len(g.states); i++ { //nolint:intrange // it grows
		if len(g.states) > limit {
			return nil, nil
		}
		s := g.states[i]
		for _, step := range s.world.Steps(forFIFO) {
			after := s.world.Clone()
			if _, err := after.Do(step); err != nil {
				return nil, err
			}
			to, err := visit(after, s.depth+1)
			if err != nil {
				return nil, err
			}
			s.edges = append(s.edges, edge{step, after, to})
		}
	}
	return g, nil
}

// pasts says which waiting requests each node and message comes after.
func pasts(w *system.World) string {
	sys := w.System()
	var all []string
	for _, to := range sys.Nodes() {
		all = append(all, w.Heard(to).String()+w.Ahead(to).String())
		for _, from := range sys.Nodes() {
			first := len(all)
			for i, e := range w.Channel(from, to) {
				all = append(all, string(e.AppendKey(nil))+w.Carried(from, to, i).String())
			}
			if !sys.KeepsOrder() {
				slices.Sort(all[first:])
			}
		}
	}
	return fmt.Sprint(all)
}

// Len is the number of states.
func (g *Graph) Len() int { return len(g.states) }

// Nearest returns the fewest steps that lead to a violation, or -1. For starvation
// it counts deadlocks only.
func (g *Graph) Nearest(p properties.Property) int {
	for _, s := range g.states {
		if violated, _ := p.Violated(nil, system.Step{}, s.world); violated {
			return s.depth
		}
		for _, e := range s.edges {
			if !p.IsScenario() || e.to == nil {
				continue
			}
			if violated, _ := p.Violated(s.world, e.step, e.after); violated {
				return s.depth + 1
			}
		}
	}
	return -1
}

// Quiescent returns the states with no message in flight.
func (g *Graph) Quiescent() map[string]bool {
	found := map[string]bool{}
	for _, s := range g.states {
		nodes := s.world.System().Nodes()
		if !slices.ContainsFunc(nodes, func(n model.Node) bool { return len(s.world.Inbox(n)) > 0 }) {
			found[QuiescentKey(nodes, s.world.Local, s.world.Unused())] = true
		}
	}
	return found
}

// QuiescentKey identifies a state with no message in flight.
func QuiescentKey(nodes []model.Node, local func(model.Node) system.Local, unused system.Unused) string {
	key := fmt.Append(nil, unused)
	for _, n := range nodes {
		key = local(n).AppendKey(key)
	}
	return string(key)
}
