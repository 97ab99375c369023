package linearize

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
)

// ErrTooManyOrders ends a search that would otherwise fill the memory.
var ErrTooManyOrders = errors.New("too many overlapping calls could have taken effect in too many orders")

// Stride is the usual number of returns in a segment.
const Stride = 32

// timed is a call that returned, with the earliest position at which it is
// worth trying.
type timed struct {
	*Call
	start int
}

func byReturn(a, b timed) int { return cmp.Compare(a.Return, b.Return) }

// An effort says how a search treats strays. When processes go on after their
// strays, the ways to explain a history multiply; two cheap searches that err
// in opposite directions settle most such histories.
type effort int

const (
	exact    effort = iota
	hasty           // tries only the likely ways, so it may miss a linearization
	generous        // lets a stray work again and again, and cancel calls of its process, so it may invent one
)

// lock is the calls on one lock, and how far they are known to be legal.
type lock struct {
	Rules
	effort            effort
	keepAll           bool // even if hasty
	stride            int
	byReturn, byStart []timed
	strays            map[pool][]int // when those not yet used up were invoked
	at                frontier
}

// A frontier is all that the future needs to know at a cut.
type frontier struct {
	done, started int // how many calls have returned, and started
	open          []timed
	ways          []way
}

// A way is the worlds that are possible if just these open calls took effect.
type way struct {
	early  []*Call
	worlds []World
}

// newLock prepares a search. While a process holds an owned lock nobody else
// can do anything, so its acquire may as well take effect at its return, and
// waiting clients cost nothing. The exception is an acquire that a stray
// release could undo before it returns.
func newLock(rules Rules, calls []Call, stride int, effort effort) *lock {
	if effort == hasty {
		stride = min(stride, 4) // unlikely ways are dropped at cuts, before they multiply
	}
	l := &lock{Rules: rules, effort: effort, stride: stride, strays: map[pool][]int{}}
	l.at.ways = []way{{worlds: []World{{}}}}
	for i := range calls {
		c := &calls[i]
		if c.Return == Never {
			p := poolOf(l.owner(c), c.Release)
			l.strays[p] = append(l.strays[p], c.Invoke)
			continue
		}
		start := c.Invoke
		if !c.Release && !rules.Anonymous && (effort != exact || len(l.strays[poolOf(c.Process, true)]) == 0) {
			start = c.Return
		}
		l.byReturn = append(l.byReturn, timed{c, start})
	}
	l.byStart = slices.Clone(l.byReturn)
	slices.SortFunc(l.byReturn, byReturn)
	slices.SortFunc(l.byStart, func(a, b timed) int { return cmp.Compare(a.start, b.start) })
	return l
}

func (l *lock) startedBefore(cut int) int {
	return sort.Search(len(l.byStart), func(i int) bool { return l.byStart[i].start > cut })
}

// advance moves on until end calls have returned, or up to the first return
// that cannot be explained.
func (l *lock) advance(ctx context.Context, end int) error {
	for stride := l.stride; l.at.done < end; {
		s := l.segment(l.at, min(l.at.done+stride, end))
		ways, err := s.cross(ctx, l.at.ways)
		switch {
		case stride > 1 && (errors.Is(err, ErrTooManyOrders) || err == nil && len(ways) == 0):
			stride = 1
		case len(ways) == 0:
			return err
		default:
			if l.effort == hasty && !l.keepAll && stride == l.stride && s.due == stride {
				ways = thriftiest(ways)
			}
			l.settle(ways)
			l.at = frontier{l.at.done + s.due, l.startedBefore(s.calls[s.due-1].Return), s.calls[s.due:], ways}
		}
	}
	return nil
}

// thriftiest keeps the few ways and worlds that used the fewest strays.
func thriftiest(ways []way) []way {
	const few = 3
	byUse := func(w, v World) int { return len(w.used) - len(v.used) }
	for i, way := range ways {
		slices.SortStableFunc(way.worlds, byUse)
		ways[i].worlds = way.worlds[:min(few, len(way.worlds))]
	}
	slices.SortStableFunc(ways, func(a, b way) int { return byUse(a.worlds[0], b.worlds[0]) })
	// Worlds that differ for good would keep settle from forgetting anything.
	best := ways[0].worlds[0]
	for i, way := range ways {
		ways[i].worlds = slices.DeleteFunc(way.worlds, func(w World) bool { return len(without(w.used, best.used)) > few })
	}
	ways = slices.DeleteFunc(ways, func(w way) bool { return len(w.worlds) == 0 })
	return ways[:min(few, len(ways))]
}

// settle forgets the strays that every world has used, to keep worlds small.
func (l *lock) settle(ways []way) {
	common := ways[0].worlds[0].used
	for _, way := range ways {
		for _, w := range way.worlds {
			common = without(common, without(common, w.used))
		}
	}
	for _, p := range common {
		l.strays[p] = l.strays[p][1:]
	}
	for _, way := range ways {
		for i, w := range way.worlds {
			way.worlds[i].used = without(w.used, common)
		}
	}
}

// An Outcome is the result of a search that came to its end.
type Outcome struct {
	Offender *Call   // the first call whose return cannot be explained, or nil
	Before   []World // what the lock may have been just before that

	rules  Rules
	calls  []Call
	legal  int // returns explained
	stride int
	effort effort
}

// Check searches calls, stride returns at a time. Strays must be in order of
// invocation, and before the later calls of their process. A process has one
// call open at a time, strays aside.
func Check(ctx context.Context, rules Rules, calls []Call, stride int) (Outcome, error) {
	search := func(effort effort, returns int) (Outcome, error) {
		l := newLock(rules, calls, stride, effort)
		err := l.advance(ctx, min(returns, len(l.byReturn)))
		outcome := Outcome{rules: rules, calls: calls, legal: l.at.done, stride: l.stride, effort: effort}
		if err == nil && l.at.done < len(l.byReturn) {
			outcome.Offender = l.byReturn[l.at.done].Call
			for _, way := range l.at.ways {
				outcome.Before = append(outcome.Before, way.worlds...)
			}
		}
		return outcome, err
	}
	if !rules.Anonymous && slices.ContainsFunc(calls, func(c Call) bool { return c.Return == Never }) {
		atLeast, err := search(hasty, len(calls))
		if err != nil || atLeast.Offender == nil {
			return atLeast, err
		}
		if atMost, err := search(generous, atLeast.legal+1); err == nil && atMost.legal == atLeast.legal {
			return atLeast, nil
		}
	}
	return search(exact, len(calls))
}
