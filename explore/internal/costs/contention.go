package costs

import (
	"context"
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ErrFaulty means that a search met a mistake in the protocol's code.
var ErrFaulty = errors.New("a step of the protocol fails")

// runs is the explorer's graph of every ordering, or the part nearest to the start.
type runs struct {
	*engine.Graph
	ctx    context.Context
	sys    *system.System
	budget int
}

// firstLook is how many states are tried before the whole budget is: a cycle that
// makes a cost unbounded is mostly near the start.
const firstLook = 2000

// measureRuns extends the graph until the budget is spent, or settled says that more could change nothing.
func measureRuns(
	ctx context.Context, sys *system.System, maxMemory int64, budget int,
	measure func(runs) Span, settled func(Span) bool,
) (Span, error) {
	e, err := engine.New(sys, catalog.Plain, limits.NewMeter(ctx, maxMemory))
	if err != nil {
		return Span{Partial: true}, unlessLimit(ctx, err)
	}
	defer e.Close()
	g, err := e.Graph()
	if err != nil {
		return Span{Partial: true}, unlessLimit(ctx, err)
	}
	defer g.Close()
	s := Span{Partial: true}
	for _, wanted := range []int{min(firstLook, budget), budget} {
		complete, err := g.ExtendWithin(wanted)
		if err != nil {
			return s, unlessLimit(ctx, err)
		}
		s = measure(runs{g, ctx, sys, budget})
		if complete || settled(s) {
			break
		}
	}
	return s, e.Audit()
}

func unlessLimit(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, limits.ErrMemory) || errors.As(err, new(*limits.GrowthError)) {
		return nil
	}
	return ErrFaulty
}

// steps calls f with each step from a state. A timer waits until no message is in
// flight and nobody is inside. It reports whether all the steps are known.
func (r runs) steps(state uint32, f func(step system.Step, to uint32)) (known bool) {
	if r.ctx.Err() != nil || int(state) > r.Len() {
		return false
	}
	busy := func(e engine.Edge) bool {
		kind := r.Step(e).Kind
		return kind == model.Deliver || kind == model.Exit
	}
	edges := r.Edges(state)
	known = true
	for _, e := range edges {
		switch step := r.Step(e); {
		case step.Kind == model.Timer && slices.ContainsFunc(edges, busy):
		case e.To == 0 || int(e.To) > r.Len():
			known = false
		default:
			f(step, e.To)
		}
	}
	return known
}

func (r runs) waiting(state uint32) (nodes model.Set) {
	for _, node := range r.sys.Settings().Requesters {
		if r.Phase(state, r.sys.Index(node)) == model.Waiting {
			nodes.Add(node)
		}
	}
	return nodes
}

func itself[T any](v T) T { return v }

// graph has the runs in which timers wait, with the state that each vertex stands for.
func (r runs) graph() (*graph, []uint32) {
	return unfold([]uint32{1}, itself, func(state uint32, edge func(uint32, charge)) bool {
		return r.steps(state, func(step system.Step, to uint32) {
			if step.Kind == model.Deliver {
				edge(to, message)
			} else {
				edge(to, free)
			}
		})
	})
}

// Contended measures the messages of whole runs, in which every request that the
// system allows is made and served.
func Contended(ctx context.Context, sys *system.System, maxMemory int64, budget int) (Span, error) {
	return measureRuns(ctx, sys, maxMemory, budget, func(r runs) Span {
		g, states := r.graph()
		return g.untilServed(message, func(v uint32) bool { return r.waiting(states[v]).Len() > 0 })
	}, func(Span) bool { return false })
}

// Overtaking measures how often, while one request waits, requests made after it enter.
func Overtaking(ctx context.Context, sys *system.System, maxMemory int64, budget int) (Span, error) {
	return measureRuns(ctx, sys, maxMemory, budget, runs.overtaking, func(s Span) bool { return s.Unbounded })
}

// A wait is a state in which the victim waits.
type wait struct {
	state uint32
	// earlier are the nodes that still wait on a request made before the victim's.
	earlier model.Set
}

func (r runs) overtaking() Span {
	g, states := r.graph()
	starts := map[model.Node][]wait{}
	for _, state := range states[root+1:] {
		r.steps(state, func(step system.Step, to uint32) {
			if step.Kind == model.Request && r.waiting(to).Has(step.Node) {
				starts[step.Node] = append(starts[step.Node], wait{to, r.waiting(state)})
			}
		})
	}
	s := Span{Partial: g.partial}
	for _, victim := range r.sys.Settings().Requesters {
		s = s.Join(r.overtakingOf(victim, starts[victim]))
		if s.Unbounded {
			s.Partial = false // no further run could add to that
			break
		}
	}
	return s
}

// waitsPerState bounds the work for all victims together: a state makes a wait for
// each victim and each set of earlier nodes, and those multiply with N.
const waitsPerState = 4

func (r runs) overtakingOf(victim model.Node, starts []wait) Span {
	left := waitsPerState * r.budget / len(r.sys.Settings().Requesters)
	g, _ := unfold(starts, itself, func(w wait, edge func(wait, charge)) bool {
		left--
		return left >= 0 && r.steps(w.state, func(step system.Step, to uint32) {
			waiting := r.waiting(to)
			if !waiting.Has(victim) { // it has entered, or given up
				return
			}
			node := r.sys.Index(step.Node)
			enters := r.Phase(w.state, node) != model.Critical && r.Phase(to, node) == model.Critical
			cost := free
			if enters && !w.earlier.Has(step.Node) {
				cost = overtaking
			}
			edge(wait{to, w.earlier.Intersect(waiting)}, cost)
		})
	})
	return g.span(overtaking, func(uint32) bool { return true })
}
