package linearize

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// A segment is the calls that are due, because they return before a cut,
// followed by those that are open at the cut. All are in order of return.
type segment struct {
	*lock
	calls []timed
	due   int
}

// progress is porcupine's state within a segment.
type progress struct {
	taken  string // a byte for each call of the segment
	worlds []World
}

const waiting, taken = 0, 1

// size estimates the bytes that porcupine needs to remember p.
func (p progress) size() int {
	size := 200 + 2*len(p.taken)
	for _, w := range p.worlds {
		size += 48 + 8*len(w.used)
	}
	return size
}

// segment returns what lies between f and the return of call number end-1.
func (l *lock) segment(f frontier, end int) segment {
	calls := slices.Clone(l.byReturn[f.done:end])
	cut := calls[len(calls)-1].Return
	for _, c := range slices.Concat(f.open, l.byStart[f.started:l.startedBefore(cut)]) {
		if c.Return > cut {
			calls = append(calls, c)
		}
	}
	slices.SortFunc(calls[end-f.done:], byReturn)
	return segment{l, calls, end - f.done}
}

// enter returns the state at the start of s, and the calls left to order.
func (s segment) enter(from way) (progress, []porcupine.Operation) {
	marks := make([]byte, len(s.calls))
	operations := make([]porcupine.Operation, 0, len(s.calls))
	for i, c := range s.calls {
		if slices.Contains(from.early, c.Call) {
			marks[i] = taken
			continue
		}
		// Doubled, so that a call which starts at its return has times of its own.
		operations = append(operations, porcupine.Operation{Input: i, Call: int64(2 * c.start), Return: int64(2*c.Return + 1)})
	}
	return progress{string(marks), from.worlds}, operations
}

// first returns the waiting call that returns first, or s.due once no call
// that is due waits.
func (s segment) first(p progress) int {
	if i := strings.IndexByte(p.taken[:s.due], waiting); i >= 0 {
		return i
	}
	return s.due
}

// step lets call i take effect, as late as the waiting calls allow.
func (s segment) step(p progress, i int) (progress, bool) {
	first := s.first(p)
	c, now, early := s.calls[i], s.calls[first].Return, i != first
	if s.Anonymous && early && i != s.helper(p, first, c.Optional) {
		return p, false
	}
	// Strays never expire, so none is spent while another call would do, or on
	// a call that may as well do nothing.
	strayLimit := now
	if c.Optional || early && (s.Anonymous || s.effort == generous) ||
		s.Anonymous && (s.helper(p, first, false) >= 0 || s.helper(p, first, true) >= 0) {
		strayLimit = 0
	}
	skippable := c.Optional || s.effort == generous && s.available(poolOf(c.Process, !c.Release), now) > 0
	var worlds []World
	for _, w := range p.worlds {
		if next, ok := s.apply(w, c.Call, strayLimit); ok {
			worlds = s.add(worlds, next)
		}
		if skippable && !early {
			worlds = s.add(worlds, w)
		}
	}
	if len(worlds) == 0 {
		return p, false
	}
	return progress{p.taken[:i] + string(rune(taken)) + p.taken[i+1:], worlds}, true
}

// helper returns the waiting call that should make room on an anonymous lock
// for call number first, or -1. Any linearization can be rearranged so that a
// call goes early only for that, and the one that returns first among its
// like goes first.
func (s segment) helper(p progress, first int, optional bool) int {
	due := s.calls[first]
	for i := first + 1; i < len(s.calls); i++ {
		if c := s.calls[i]; p.taken[i] == waiting && c.Release != due.Release && c.Optional == optional && c.start < due.Return {
			return i
		}
	}
	return -1
}

type stepFunc func(progress, int) (progress, bool)

var seed = maphash.MakeSeed()

// model is the lock for porcupine, from start on.
func (s segment) model(start progress, step stepFunc) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return start },
		Step: func(state, input, _ any) (bool, any) {
			if next, ok := step(state.(progress), input.(int)); ok {
				return true, next
			}
			return false, nil
		},
		Equal: func(a, b any) bool {
			return slices.EqualFunc(a.(progress).worlds, b.(progress).worlds, func(w, v World) bool {
				return s.covers(w, v) && s.covers(v, w)
			})
		},
		Hash: func(state any) uint64 {
			w := state.(progress).worlds[0]
			return maphash.Comparable(seed, [3]int{w.Depth, w.Holder, len(w.used)})
		},
	}
}

// An allowance bounds the time and memory spent on one segment.
type allowance struct {
	ctx   context.Context
	spent int
}

func (a *allowance) err() error {
	if a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	if a.spent > 256<<20 {
		return ErrTooManyOrders
	}
	return nil
}

// guard refuses every step once the allowance is gone, which ends porcupine's
// search. Its answer then means nothing.
func (a *allowance) guard(step stepFunc) stepFunc {
	return func(p progress, i int) (progress, bool) {
		if a.err() != nil {
			return p, false
		}
		next, ok := step(p, i)
		if ok {
			a.spent += next.size()
		}
		return next, ok
	}
}

// cross returns every way through the segment from the given ones.
func (s segment) cross(ctx context.Context, from []way) ([]way, error) {
	var ways []way
	index := map[string]int{}
	arrive := func(p progress) {
		open := p.taken[s.due:]
		at, known := index[open]
		if !known {
			at, index[open] = len(ways), len(ways)
			ways = append(ways, way{})
			for i := range len(open) {
				if open[i] == taken {
					ways[at].early = append(ways[at].early, s.calls[s.due+i].Call)
				}
			}
		}
		for _, w := range p.worlds {
			ways[at].worlds = s.add(ways[at].worlds, w)
		}
	}
	limit := &allowance{ctx: ctx}
	guarded := limit.guard(s.step)
	step := func(p progress, i int) (progress, bool) {
		next, ok := guarded(p, i)
		if !ok || s.first(next) < s.due {
			return next, ok
		}
		// Refusing the last step sends porcupine back to look for other ways.
		arrive(next)
		return p, false
	}
	for _, w := range from {
		if start, operations := s.enter(w); s.first(start) == s.due {
			arrive(start)
		} else {
			porcupine.CheckOperations(s.model(start, step), operations)
		}
		if err := limit.err(); err != nil {
			return nil, err
		}
	}
	return ways, nil
}
