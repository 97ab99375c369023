package costs

import (
	"math"

	"github.com/dmxcheck/dmxcheck/explore/internal/scc"
)

// A charge says which measures an edge adds one to.
type charge uint8

const (
	free    charge = 0
	message charge = 1 << iota
	hop
	overtaking
)

// root is the vertex with a free edge to each start.
const root = 1

// A graph is built one vertex at a time, in order, from the root on. An edge to
// vertex 0 stands for runs that were not explored.
type graph struct {
	// ends[v] is where the edges of v end, and those of v+1 begin.
	ends    []int
	edges   []uint32
	charges []charge
	partial bool
}

func newGraph() *graph { return &graph{ends: []int{0}} }

func (g *graph) addEdge(to uint32, c charge) {
	g.edges, g.charges = append(g.edges, to), append(g.charges, c)
	g.partial = g.partial || to == 0
}

// endVertex gives the next vertex the edges that were added since the last.
func (g *graph) endVertex() { g.ends = append(g.ends, len(g.edges)) }

func (g *graph) size() int { return len(g.ends) }

func (g *graph) from(v uint32) []uint32 { return g.edges[g.ends[v-1]:g.ends[v]] }

// components calls found with each strongly connected one, after all those that it leads
// to. Two vertices have the same label if they are in the same component.
func (g *graph) components(found func(members, label []uint32)) {
	var finder scc.Finder
	successors := func(dst []uint32, v uint32) []uint32 { return append(dst, g.from(v)...) }
	finder.Find(scc.Graph{Size: g.size(), Successors: successors}, func(members []uint32, _ bool) {
		found(members, finder.Label)
	})
}

func (g *graph) weight(v uint32, edge int, measure charge) int {
	if g.charges[g.ends[v-1]+edge]&measure != 0 {
		return 1
	}
	return 0
}

// atRest marks the vertices at which a run has nothing new left to do: it has
// ended, or can only go round states that it can always come back to.
func (g *graph) atRest() []bool {
	rests := make([]bool, g.size())
	g.components(func(members, label []uint32) {
		for _, v := range members {
			for _, to := range g.from(v) {
				if label[to] != label[v] {
					return
				}
			}
		}
		for _, v := range members {
			rests[v] = v != root
		}
	})
	return rests
}

// untilServed measures the runs that come to rest with nobody waiting.
func (g *graph) untilServed(measure charge, waits func(uint32) bool) Span {
	goals, stuck := g.atRest(), false
	for v, rests := range goals {
		if rests && waits(uint32(v)) {
			goals[v], stuck = false, true
		}
	}
	s := g.span(measure, func(v uint32) bool { return goals[v] })
	s.Stuck = stuck
	return s
}

// span measures the paths from the root to a goal, which may pass other goals.
func (g *graph) span(measure charge, goal func(uint32) bool) Span {
	s := Span{Partial: g.partial}
	switch most := g.heaviest(measure, goal); most {
	case noPath:
		return s
	case endless:
		s.Unbounded = true
	default:
		s.Most = most
	}
	s.Found, s.Least = true, g.lightest(measure, goal)
	return s
}

const (
	noPath  = -1
	endless = math.MaxInt32
)

func (g *graph) heaviest(measure charge, goal func(uint32) bool) int {
	onward := make([]int, g.size())
	onward[0] = noPath
	g.components(func(members, label []uint32) {
		most, costlyCycle := noPath, false
		for _, v := range members {
			if goal(v) {
				most = max(most, 0)
			}
			for i, to := range g.from(v) {
				if w := g.weight(v, i, measure); label[to] == label[v] {
					costlyCycle = costlyCycle || w > 0
				} else if onward[to] != noPath {
					most = max(most, min(onward[to], endless-w)+w)
				}
			}
		}
		if costlyCycle && most != noPath {
			most = endless
		}
		for _, v := range members {
			onward[v] = most
		}
	})
	return onward[root]
}

func (g *graph) lightest(measure charge, goal func(uint32) bool) int {
	seen := make([]bool, g.size())
	seen[0] = true
	// layers holds the vertices that this cost reaches, and those that one more does.
	layers := [2][]uint32{{root}}
	for cost := 0; len(layers[0]) > 0; cost++ {
		for len(layers[0]) > 0 {
			v := layers[0][0]
			layers[0] = layers[0][1:]
			if seen[v] {
				continue
			}
			seen[v] = true
			if goal(v) {
				return cost
			}
			for i, to := range g.from(v) {
				if w := g.weight(v, i, measure); !seen[to] {
					layers[w] = append(layers[w], to)
				}
			}
		}
		layers = [2][]uint32{layers[1]}
	}
	return noPath
}

// unfold builds the graph of all that follows from some starts, and returns it
// with what each vertex stands for. A vertex for which expand is false stays unexplored.
func unfold[V any, K comparable](
	starts []V, key func(V) K, expand func(v V, edge func(to V, c charge)) bool,
) (*graph, []V) {
	g := newGraph()
	vertices, numbers := make([]V, root+1), map[K]uint32{}
	edge := func(to V, c charge) {
		k := key(to)
		number, known := numbers[k]
		if !known {
			number = uint32(len(vertices))
			numbers[k], vertices = number, append(vertices, to)
		}
		g.addEdge(number, c)
	}
	for _, start := range starts {
		edge(start, free)
	}
	for g.endVertex(); g.size() < len(vertices); g.endVertex() {
		if !expand(vertices[g.size()], edge) {
			g.addEdge(0, free)
		}
	}
	return g, vertices
}
