package cycles

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
)

// Stored returns a graph as far as it has been built.
func Stored(g *search.Graph) Graph {
	return Graph{States: g.Visited(), Len: g.Len(), Edges: g.Edges, Successors: func(dst []ID, state ID) []ID {
		for _, e := range g.Edges(state) {
			dst = append(dst, e.To)
		}
		return dst
	}}
}

// Recomputed returns the graph of a complete class, which no cycle leaves. It keeps no
// edges, but expands a state whenever they are needed.
func Recomputed(class *store.Set, x *space.Expander) Graph {
	x.SameClass, x.EarlyTimers = true, true
	lookUp := func(state ID) []ID {
		x.Batch.Clear()
		x.Expand(state, class.State(state), 0)
		class.FindAtRest(x.Batch)
		return x.Batch.Numbers()
	}
	return Graph{
		States: class, Len: int(class.End()) - 1,
		Successors: func(dst []ID, state ID) []ID { return append(dst, lookUp(state)...) },
		Edges: func(state ID) (edges []space.Edge) {
			x.Edges = &edges
			numbers := lookUp(state)
			space.Resolve(edges, numbers)
			x.Edges = nil
			return edges
		},
	}
}
