package reference

import (
	"github.com/dmxcheck/dmxcheck/internal/properties"
)

// Observed returns the product of the graph and an observer: a state for each state of
// the graph and memory that some run to it leaves. It returns nil beyond a limit of states.
func (g *Graph) Observed(o *properties.Observer, limit int) *Graph {
	product := &Graph{observer: o, ticking: g.ticking, tick: g.tick}
	if len(g.states) == 0 {
		return product
	}
	type pair struct {
		plain  *state
		memory properties.Memory
	}
	var pairs []pair
	known := map[pair]*state{}
	visit := func(p pair, depth int) *state {
		if known[p] == nil {
			known[p] = &state{world: p.plain.world, ages: p.plain.ages, depth: depth, memory: p.memory}
			pairs = append(pairs, p)
			product.states = append(product.states, known[p])
		}
		return known[p]
	}
	first, _ := o.ObserveStart(g.states[0].world) // an observation says if it failed
	visit(pair{g.states[0], o.Next("", first)}, 0)
	for i := 0; i < len(pairs); i++ { //nolint:intrange // it grows
		if i > limit {
			return nil
		}
		from := product.states[i]
		for _, e := range pairs[i].plain.edges {
			if e.to != nil {
				seen, _ := o.Observe(from.world, new(from.world.Call(e.step)), e.after)
				e.to = visit(pair{e.to, o.Next(from.memory, seen)}, from.depth+1)
			}
			from.edges = append(from.edges, e)
		}
	}
	return product
}

// nearestObserved is [Graph.Nearest] for a graph from [Graph.Observed].
func (g *Graph) nearestObserved() int {
	for _, s := range g.states {
		if g.observer.Violated(s.memory, s.world.Obliged()) {
			return s.depth
		}
	}
	return -1
}
