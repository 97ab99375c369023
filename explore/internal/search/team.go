package search

import (
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/store"
)

// wideState is a width beyond which each state has so many successors, and each costs so
// much, that workers must take fewer at a time.
const wideState = 8

// A team is the workers that fill one visited set.
type team struct {
	search  *Search
	set     *store.Set
	workers []*worker
	// expanded is the first state that has not been.
	expanded ID
}

func (s *Search) newTeam() *team {
	plan := s.plan
	layout := store.Layout{Width: plan.Space.Width, Sleeps: plan.Sleep, Parents: plan.Parents, Zones: plan.Zones}
	return &team{search: s, set: store.NewSet(layout, plan.Meter), expanded: 1}
}

// A task has a worker put the successors for a range of numbers in its batch.
type task func(w *worker, first, end int)

// chunkSize is how many states a worker expands between looks at the limits.
func (t *team) chunkSize() int {
	const most = 256
	if width := t.search.plan.Space.Width; width > wideState {
		return max(1, most*wideState*wideState/(width*width))
	}
	return most
}

// each shares out the numbers below count. When it returns, the successors have all been
// added and judged, unless the search has stopped.
func (t *team) each(count int, do task) {
	s := t.search
	workers := t.workers[:min(len(t.workers), 1+count/s.plan.ShareFrom)]
	c := &chunks{count: count, size: min(t.chunkSize(), s.plan.ShareFrom)}
	turns := newTurns(len(workers))
	s.together(len(workers), func(i int) {
		w := workers[i]
		w.set = t.set
		w.expander.Batch.Clear()
		if s.plan.InTurns {
			w.takeTurns(c, turns, do)
		} else {
			w.race(c, len(workers), do)
		}
	})
}

// chunks hands out the ranges of the numbers below a count.
type chunks struct {
	count, size int
	taken       atomic.Int64
}

func (c *chunks) take() (index int) { return int(c.taken.Add(1)) - 1 }

// bounds is empty for a chunk beyond the last.
func (c *chunks) bounds(index int) (first, end int) {
	return min(index*c.size, c.count), min((index+1)*c.size, c.count)
}

func (t *team) layer() bool {
	s := t.search
	if !s.running() {
		return false
	}
	first, end := t.set.NextLayer()
	if first == end {
		return false
	}
	t.each(int(end-first), func(w *worker, from, to int) { w.expand(first+ID(from), first+ID(to)) })
	if s.running() {
		t.expanded = end
		s.Stop(s.plan.Space.CheckGrowth())
	}
	return true
}
