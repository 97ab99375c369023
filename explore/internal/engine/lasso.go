package engine

import (
	"math/bits"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// shortestEffort is how many edges may be tried to prove a lasso the shortest.
const shortestEffort = 3_000_000

// A duty is a step that a fair run cannot put off for ever; properties.Starved is
// the definition. Here it has a number, the same wherever it is open.
type duty struct {
	number id
	// latest is the largest clock value in the message, if it alone is the duty.
	latest id
}

// A fairness finds the cycles of a graph on which a node waits for ever although
// every duty is, at some point, done or not open.
type fairness struct {
	*Graph
	duties []duty // by effect
	// label names the component of each state in which the node now looked at waits.
	label  []id
	effort int
}

// A lasso is a path to a state, and a cycle from there.
type lasso struct {
	entry    id
	cycle    []Edge
	length   int
	shortest bool
}

func newFairness(g *Graph) *fairness {
	sp := g.crew.in
	f := &fairness{Graph: g, duties: make([]duty, len(sp.effectOf)+1), effort: shortestEffort}
	numbers := map[input]id{}
	for effectID := 1; effectID < len(f.duties); effectID++ {
		in := *sp.inputs.At(sp.effects.Items[effectID].input)
		if !system.Obligatory(in.step.Kind) {
			continue
		}
		if sp.sys.KeepsOrder() && in.message != 0 {
			in.message, in.step.Kind = 0, model.Deliver
		}
		if numbers[in] == 0 {
			numbers[in] = id(len(numbers) + 1)
		}
		if f.duties[effectID].number = numbers[in]; in.message != 0 {
			f.duties[effectID].latest = id(bits.Len32(uint32(sp.messages.At(in.message).stamps) >> 1))
		}
	}
	return f
}

// shortestLasso returns one shorter than the limit, with no cycle if there is none.
// Its shortest is true if no shorter one was missed.
func (f *fairness) shortestLasso(limit int) lasso {
	best := lasso{length: limit, shortest: true}
	size := int(f.crew.set.top.Load())
	for node := range f.crew.in.sys.Settings().Nodes {
		f.crew.meter.Require(4 * int64(size))
		var entries []id
		// One bit a state stays in the cache, where the states themselves would not.
		waiting := make([]uint64, size/64+1)
		for state := id(1); int(state) <= f.Len(); state++ {
			waiting[state/64] |= uint64(count(f.Phase(state, node) == model.Waiting)) << (state % 64)
		}
		looked := 0
		waits := func(state id) bool {
			if looked++; looked%(1<<16) == 0 {
				f.crew.meter.Require(0)
			}
			return waiting[state/64]&(1<<(state%64)) != 0
		}
		f.label = components(size, f.Edges, waits, func(members, label []id) {
			if f.label = label; f.fair(members) {
				entries = append(entries, members...)
			}
		})
		slices.Sort(entries)
		for _, entry := range entries {
			if !f.improve(&best, entry) {
				break
			}
		}
	}
	return best
}

// improve tries the lassos whose cycle starts at a state, and reports whether
// states that lie as deep or deeper are worth trying.
func (f *fairness) improve(best *lasso, entry id) bool {
	depth := len(f.crew.set.pathTo(entry)) - 1
	if depth+1 >= best.length {
		return false
	}
	offer := func(cycle []Edge) {
		if cycle != nil && depth+len(cycle) < best.length {
			best.entry, best.cycle, best.length = entry, cycle, depth+len(cycle)
		}
	}
	open := f.open(entry)
	if best.cycle == nil {
		effort := f.effort
		offer(f.someCycle(entry, open))
		f.effort = effort
	}
	if len(open) <= 64 && f.effort > 0 {
		offer(f.walk(entry, open, best.length-depth-1, true, func(at id, pending uint64) bool { return at == entry && pending == 0 }))
	}
	best.shortest = best.shortest && len(open) <= 64 && f.effort > 0
	return f.effort > 0
}

func (f *fairness) open(state id) (duties []duty) {
	for _, e := range f.Edges(state) {
		if d := f.duties[e.effect()]; d.number != 0 && !slices.Contains(duties, d) {
			duties = append(duties, d)
		}
	}
	return duties
}

// discharges reports whether an edge does a duty, or leads to where it is not open.
// A message that is put off for ever ends up with stamps that no renumbering
// changes, so an edge that renumbers the duty's message discharges it too.
func (f *fairness) discharges(e Edge, d duty) bool {
	gap := e.label % (1 << gapBits)
	is := func(e Edge) bool { return f.duties[e.effect()] == d }
	return is(e) || gap != 0 && gap < d.latest || !slices.ContainsFunc(f.Edges(e.To), is)
}

// fair reports whether a component has a fair cycle. If any has, so has the one
// that takes all its edges.
func (f *fairness) fair(members []id) bool {
	var pending []duty
	cyclic := false
	for _, state := range members {
		for _, e := range f.Edges(state) {
			if f.label[e.To] != f.label[state] {
				continue
			}
			if !cyclic {
				cyclic, pending = true, f.open(state)
			}
			if pending = slices.DeleteFunc(pending, func(d duty) bool { return f.discharges(e, d) }); len(pending) == 0 {
				return true
			}
		}
	}
	return false
}

// someCycle returns a fair cycle, going each time for the nearest discharge.
func (f *fairness) someCycle(entry id, pending []duty) (cycle []Edge) {
	for at := entry; len(pending) > 0 || at != entry || cycle == nil; at = cycle[len(cycle)-1].To {
		next := pending[:min(len(pending), 64)]
		leg := f.walk(at, next, int(f.crew.expanded)+1, false, func(to id, left uint64) bool {
			return bits.OnesCount64(left) < len(next) || len(next) == 0 && to == entry
		})
		for _, e := range leg {
			pending = slices.DeleteFunc(slices.Clone(pending), func(d duty) bool { return f.discharges(e, d) })
		}
		cycle = append(cycle, leg...)
	}
	return cycle
}

// walk returns the shortest path of 1 to limit edges, within a component, to where
// the goal is met; pending has a bit for each of the duties not yet discharged.
func (f *fairness) walk(from id, duties []duty, limit int, sparing bool, goal func(at id, pending uint64) bool) []Edge {
	type position struct {
		at      id
		pending uint64
	}
	type visit struct {
		position
		by             Edge
		parent, length int
	}
	queue := []visit{{position: position{from, 1<<len(duties) - 1}}}
	seen := map[position]bool{}
	for i := 0; i < len(queue) && queue[i].length < limit && (f.effort > 0 || !sparing); i++ {
		if i%(1<<12) == 0 {
			f.crew.meter.Require(0)
		}
		for _, e := range f.Edges(queue[i].at) {
			if f.effort--; f.label[e.To] != f.label[from] {
				continue
			}
			next := visit{position{e.To, queue[i].pending}, e, i, queue[i].length + 1}
			for k, d := range duties {
				if next.pending&(1<<k) != 0 && f.discharges(e, d) {
					next.pending &^= 1 << k
				}
			}
			if goal(next.at, next.pending) {
				path := make([]Edge, next.length)
				for ; next.length > 0; next = queue[next.parent] {
					path[next.length-1] = next.by
				}
				return path
			}
			if !seen[next.position] {
				seen[next.position] = true
				queue = append(queue, next)
			}
		}
	}
	return nil
}
