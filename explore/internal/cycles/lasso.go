package cycles

import (
	"math"
	"math/bits"

	"github.com/dmxcheck/dmxcheck/explore/internal/space"
)

// Effort is how many edges may be tried to prove a lasso the shortest.
const Effort = 3_000_000

// A Lasso is a path to a state, and a cycle from there.
type Lasso struct {
	Entry ID
	// Cycle is nil until a lasso has been found.
	Cycle []space.Edge
	// Length counts the steps of both. Until then it is the length to beat.
	Length int
	// Shortest is whether no shorter lasso was missed.
	Shortest bool

	spent int
}

// NoLasso is where the search for one of less than some length starts.
func NoLasso(limit int) Lasso { return Lasso{Length: limit, Shortest: true} }

// Improve looks for a shorter lasso through the states that [Finder.Starving] has just
// returned. The graph must have been searched breadth first, with parents.
func (f *Finder) Improve(best *Lasso, starving []ID) {
	f.effort = Effort - best.spent
	for _, entry := range starving {
		if !f.improveAt(best, entry) {
			break
		}
	}
	best.spent = Effort - f.effort
}

// improveAt tries the lassos whose cycle starts at a state, and reports whether
// states that lie as deep or deeper are worth trying.
func (f *Finder) improveAt(best *Lasso, entry ID) bool {
	depth := len(f.graph.States.PathTo(entry)) - 1
	if depth+1 >= best.Length {
		return false
	}
	offer := func(cycle []space.Edge) {
		if cycle != nil && depth+len(cycle) < best.Length {
			best.Entry, best.Cycle = entry, cycle
			best.Length = depth + len(cycle)
		}
	}
	if best.Cycle == nil {
		offer(f.SomeCycle(entry))
	}
	open := f.open(entry)
	if len(open) <= 64 && f.effort > 0 {
		closed := func(at ID, pending uint64) bool { return at == entry && pending == 0 }
		offer(f.shortestPath(entry, open, best.Length-depth-1, &f.effort, closed))
	}
	best.Shortest = best.Shortest && len(open) <= 64 && f.effort > 0
	return f.effort > 0
}

// SomeCycle returns a fair cycle from a state that [Finder.Starving] has just returned.
// It goes each time for the nearest edge that discharges a duty.
func (f *Finder) SomeCycle(entry ID) (cycle []space.Edge) {
	pending := f.open(entry)
	for at := entry; len(pending) > 0 || at != entry || cycle == nil; at = cycle[len(cycle)-1].To {
		next := pending[:min(len(pending), 64)]
		leg := f.shortestPath(at, next, math.MaxInt, new(math.MaxInt), func(to ID, left uint64) bool {
			return bits.OnesCount64(left) < len(next) || len(next) == 0 && to == entry
		})
		for _, e := range leg {
			pending = f.after(e, pending)
		}
		cycle = append(cycle, leg...)
	}
	return cycle
}

// A position is a state, with a bit for each duty that is not yet discharged.
type position struct {
	at      ID
	pending uint64
}

type visit struct {
	position
	by             space.Edge
	parent, length int
}

// shortestPath returns one of 1 to limit edges, within a component, to where the goal
// is met. It gives up when it has used up its effort.
func (f *Finder) shortestPath(from ID, duties []duty, limit int, effort *int, goal func(ID, uint64) bool) []space.Edge {
	queue := []visit{{position: position{from, 1<<len(duties) - 1}}}
	seen := map[position]bool{}
	for i := 0; i < len(queue) && queue[i].length < limit && *effort > 0; i++ {
		if i%(1<<12) == 0 {
			f.meter.Require(0)
		}
		for _, e := range f.graph.Edges(queue[i].at) {
			*effort--
			if !f.sameComponent(e.To, from) {
				continue
			}
			next := visit{position{e.To, f.stillPending(e, duties, queue[i].pending)}, e, i, queue[i].length + 1}
			if goal(next.at, next.pending) {
				return pathTo(next, queue)
			}
			if !seen[next.position] {
				seen[next.position] = true
				queue = append(queue, next)
			}
		}
	}
	return nil
}

func (f *Finder) stillPending(e space.Edge, duties []duty, pending uint64) uint64 {
	onward := f.graph.Edges(e.To)
	for k, d := range duties {
		if pending&(1<<k) != 0 && f.discharges(e, onward, d) {
			pending &^= 1 << k
		}
	}
	return pending
}

func pathTo(last visit, queue []visit) []space.Edge {
	path := make([]space.Edge, last.length)
	for ; last.length > 0; last = queue[last.parent] {
		path[last.length-1] = last.by
	}
	return path
}
