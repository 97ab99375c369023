package search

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

// lock is the calls on one lock, and how far they are known to be legal.
type lock struct {
	Rules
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
// release could undo before it returns. Unless thorough is set, those are
// delayed too, which can only lose linearizations; exact says if none was.
func newLock(rules Rules, calls []Call, stride int, thorough bool) (l *lock, exact bool) {
	l = &lock{Rules: rules, stride: stride, strays: map[pool][]int{}}
	l.at.ways = []way{{worlds: []World{{}}}}
	exact = true
	for i := range calls {
		c := &calls[i]
		if c.Return == Never {
			p := poolOf(l.owner(c), c.Release)
			l.strays[p] = append(l.strays[p], c.Invoke)
			continue
		}
		start := c.Invoke
		if !c.Release && !rules.Anonymous {
			if undoable := len(l.strays[poolOf(c.Process, true)]) > 0; !undoable || !thorough {
				start, exact = c.Return, exact && !undoable
			}
		}
		l.byReturn = append(l.byReturn, timed{c, start})
	}
	l.byStart = slices.Clone(l.byReturn)
	slices.SortFunc(l.byReturn, byReturn)
	slices.SortFunc(l.byStart, func(a, b timed) int { return cmp.Compare(a.start, b.start) })
	return l, exact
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
			l.settle(ways)
			l.at = frontier{l.at.done + s.due, l.startedBefore(s.calls[s.due-1].Return), s.calls[s.due:], ways}
		}
	}
	return nil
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

	rules    Rules
	calls    []Call
	legal    int // returns explained
	thorough bool
}

// Check searches calls, stride returns at a time. Strays must be in order of
// invocation, and before the later calls of their process. A process has one
// call open at a time, strays aside.
func Check(ctx context.Context, rules Rules, calls []Call, stride int) (Outcome, error) {
	for thorough := false; ; thorough = true {
		l, exact := newLock(rules, calls, stride, thorough)
		if err := l.advance(ctx, len(l.byReturn)); err != nil {
			return Outcome{}, err
		}
		outcome := Outcome{rules: rules, calls: calls, legal: l.at.done, thorough: thorough}
		if l.at.done == len(l.byReturn) {
			return outcome, nil
		}
		if exact {
			outcome.Offender = l.byReturn[l.at.done].Call
			for _, way := range l.at.ways {
				outcome.Before = append(outcome.Before, way.worlds...)
			}
			return outcome, nil
		}
	}
}
