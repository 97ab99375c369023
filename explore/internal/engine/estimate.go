package engine

import (
	"errors"
	"slices"
	"sync"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
)

// A reduced state costs about five times what a swept one does, as there are no sleep sets
// and no forgetting. So a long reduced search stands aside for a sweep, which hands back as
// soon as a sample of its states shows that the reduction would keep at most one in leastGain.
// That is well past breaking even, because samples swing by a factor of two, and the
// sweep's work is lost.
// Under time a sweep has no sleep sets either, and its cost is in the zones.
const (
	leastGain      = 12
	leastTimedGain = 2
)

var errReductionPays = errors.New("the reduction pays")

// An estimator samples a sweep, and judges the sample each time that the states have doubled.
type estimator struct {
	reduced *reducedSearch
	sweep   *search.Search

	mu sync.Mutex
	// next is the count of states at which the sample is judged, and last that at which
	// it was last added to.
	next, last int64
	sample     [][]id
}

// trySweep stops the reduced search, unless that had better go on.
func (r *reducedSearch) trySweep() {
	e, q := r.engine, r.query
	// With unbounded rounds a sweep could forget nothing.
	if q.Paths || q.Budget > 0 || e.sys.Unbounded() {
		return
	}
	o := untilPreserved(func() Outcome {
		est := &estimator{reduced: r, next: max(1, int64(e.Thresholds.Estimate/2))}
		plan := withHulls(e.fullPlan(q))
		plan.Sample = est.observe
		return conduct(plan, func(s *search.Search, _ map[string]*Finding) {
			est.sweep = s
			s.Sweep(search.Sweep{})
		})
	})
	if len(o.Found) > 0 || !errors.Is(o.Stopped, errReductionPays) && !errors.Is(o.Stopped, limits.ErrMemory) {
		o.Reduced = e.catalog.Timed
		r.swept = &o
		r.Stop(errSwept)
	}
}

func (est *estimator) observe(state []id, states int64) {
	if !est.mu.TryLock() {
		return
	}
	defer est.mu.Unlock()
	e := est.reduced.engine
	if states-est.last >= est.next/2/int64(e.Thresholds.Sample) {
		est.sample, est.last = append(est.sample, slices.Clone(state)), states
	}
	if states < est.next {
		return
	}
	gain := leastGain
	if e.catalog.Timed {
		gain = leastTimedGain
	}
	if len(est.sample) >= gain*est.reduced.reduction.Kept(e.full, est.sample) {
		est.sweep.Stop(errReductionPays)
	}
	est.sample, est.next = est.sample[:0], 2*est.next
}
