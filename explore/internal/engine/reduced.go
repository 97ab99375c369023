package engine

import (
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/reduce"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Preserved is what [Engine.Reduced] can judge in a system. This is the one place where
// reductions are matched with properties; see [properties.Aspects.Preserve].
func Preserved(sys *system.System) properties.Aspects {
	switch {
	case sys.About().Timed:
		return preservedByHulls
	case reduce.Applies(sys):
		return reduce.Preserved
	}
	return 0
}

// Reduced is [Engine.Sweep] for goals that are [Preserved], or for fifo under
// [catalog.LooseStamps]. It turns into a Sweep if that looks to be quicker.
func (e *Engine) Reduced(q Query) Outcome {
	if e.catalog.Timed {
		return e.proveByHulls(q)
	}
	o := e.absorbing(q)
	if q.Paths && errors.Is(o.Stopped, limits.ErrMemory) { // a sweep may have met the goal, and can forget
		return e.Sweep(q)
	}
	return o
}

func (e *Engine) absorbing(q Query) Outcome {
	return untilPreserved(func() Outcome { return e.reduced(q, func(*search.Search, *space.Space) {}) })
}

// A reducedSearch absorbs quiet deliveries, and relies on each until its proof fails.
type reducedSearch struct {
	*search.Search
	engine    *Engine
	query     Query
	space     *space.Space
	reduction *reduce.Reduction
	// swept is the outcome of a sweep that has done the work, if one has.
	swept *Outcome
}

var errSwept = errors.New("a sweep has done the reduced search's work")

func (e *Engine) reduced(q Query, inspect func(*search.Search, *space.Space)) Outcome {
	// Keeping more of a node keeps the less too.
	read := e.reads.By(q.Goals)
	read.Locals = read.Locals.Union(read.Inboxes)
	read.Phases = read.Phases.Union(read.Locals)
	read.FarFromSteps = true
	switch {
	case read.Locals.Len() < len(e.sys.Nodes()):
	case e.catalog.Timed:
		return e.sweepHulls(q)
	default:
		return e.Sweep(q)
	}
	if q.Paths {
		q.Workers = 1
	}
	r := &reducedSearch{engine: e, query: q}
	visible := reduce.Visible{Phases: read.Phases, Locals: read.Locals, Inboxes: read.Inboxes}
	if !read.Entries { // the judge then makes up for what absorbing does to phases
		visible.Phases, read.Phases = model.Set{}, model.SetOf(e.sys.Nodes()...)
	}
	r.reduction = reduce.New(e.catalog, reduce.Options{Visible: visible, Allowance: q.Allowance, Omit: e.omit}, e.meter)
	if err := limits.Attempt(func() { r.space = space.New(e.catalog, r.reduction, e.meter) }); err != nil {
		return Outcome{Stopped: err}
	}
	defer r.space.Free()

	plan := withHulls(e.plan(r.space, q, read))
	plan.Parents = true // even without paths, so that finding a run again takes no more memory
	o := conduct(plan, func(s *search.Search, found map[string]*Finding) {
		r.Search = s
		r.visit()
		inspect(s, r.space)
		if q.Paths {
			addRuns(found, s, r.space, q.Goals, false)
		}
	})
	if r.swept != nil {
		return *r.swept
	}
	o.Reduced = true
	return o
}

// visit goes on until it relies on no step that is banned. If that takes long it
// estimates, once, whether a sweep would be quicker.
func (r *reducedSearch) visit() {
	r.Start()
	limit := r.engine.Thresholds.Estimate
	proved, estimated := int64(0), false
	for r.Stopped() == nil {
		more, states := r.Layer(), r.States()
		// Where most states bring a new unit, each costs more.
		estimate := more && !estimated && (states > int64(limit) || r.space.Units() > limit/3)
		estimated = estimated || estimate
		// Proving as the search goes keeps it from building much on a bad step.
		if !more || estimate || states > 2*proved {
			proved = states
			misled := r.prove(!more)
			if !misled && !more {
				return
			}
		}
		if estimate && r.Stopped() == nil {
			r.trySweep()
		}
	}
}

// prove brings the proofs up to date, and expands again the states that relied on a step
// that is now banned. It reports whether any did.
func (r *reducedSearch) prove(final bool) bool {
	sp, nodes := r.space, len(r.space.Nodes)
	r.InParallel(r.query.Workers, nodes, func(_, node int) { r.reduction.Prove(node, final) })
	misled := r.reduction.Misled()
	if len(misled) == 0 || r.Stopped() != nil {
		return false
	}
	stale := make([]bool, sp.Units())
	for _, u := range misled {
		if !stale[u] {
			stale[u] = true
			sp.Forget(u)
		}
	}
	// A node that comes back sends to itself, which changes a unit that is in no state.
	faults := sp.Sys.Faults() != 0
	affected := func(u id) bool { return stale[u] || faults && sp.MayReturn(u) }
	r.ExpandAgain(func(state []id) bool { return slices.ContainsFunc(state[:nodes], affected) })
	return true
}
