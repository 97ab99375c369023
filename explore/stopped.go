package explore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// incomplete says why a search ended without a verdict, and what it had covered.
func (p *prover) incomplete(goal properties.Property, o engine.Outcome) {
	f := p.finding(goal)
	r := p.stoppedBy(o.Stopped)
	r.States = max(f.States, o.States)
	if p.budget == 0 && !r.Endless {
		if cause := p.whyEndless(); cause != "" {
			r.Stopped += ", and " + cause
			r.Endless = true
		}
	}
	depth := max(o.Depth, f.depth)
	if depth > 0 && p.budget == 0 && !goal.Observes.Has(properties.Cycles) {
		r.Stopped += "; no run of up to " + english.Plural(depth, "step", "") + " is a counterexample"
	}
	p.conclude(goal, r)
	f.interrupted = errors.Is(o.Stopped, context.Canceled)
}

// stoppedBy is the result of a search that ended early for some reason.
func (p *plan) stoppedBy(reason error) Result {
	r := Result{
		Verdict:     Incomplete,
		Stopped:     whyStopped(reason),
		OutOfMemory: errors.Is(reason, limits.ErrMemory),
		OutOfTime:   errors.Is(reason, context.DeadlineExceeded),
		Endless:     errors.As(reason, new(*limits.GrowthError)),
	}
	if r.OutOfMemory {
		r.Stopped = fmt.Sprintf("the memory limit of %s was reached", humanize.IBytes(uint64(p.maxMemory)))
	}
	return r
}

// whyEndless says what seems to grow for ever in the system, if anything does.
func (p *prover) whyEndless() string {
	if p.sys.Unbounded() && p.sys.ReadsStamps() {
		return "a step or a rule reads a stamp's number, so the clocks cannot be renumbered and rise for ever"
	}
	if p.engine != nil {
		if growth := p.engine.Growing(); growth != nil {
			return growth.Error()
		}
	}
	if node := laggard(p.sys); node != 0 {
		return fmt.Sprintf("messages to %v can pile up without end while the others go on", node)
	}
	return ""
}

// laggard returns a node whose inbox grows without end if it takes no step, or 0. A
// search in order of depth cannot show that: memory ends while every inbox is short.
func laggard(sys *system.System) model.Node {
	nodes := sys.Nodes()
	// Each try takes about the fourth power of the number of nodes.
	const mostNodes = 10
	if !sys.Unbounded() || len(nodes) > mostNodes {
		return 0
	}
	for _, node := range slices.Backward(nodes) {
		if pilesUp(sys, node) {
			return node
		}
	}
	return 0
}

// pilesUp makes a few runs in which one node takes no step.
func pilesUp(sys *system.System, slow model.Node) bool {
	const runs = 4
	count := len(sys.Nodes())
	pile := 32 * count
	bounds := properties.Bounds(sys.Protocol())
	chance := rand.New(rand.NewPCG(1, uint64(slow)))
	for range runs {
		w := sys.Start()
		for range 4 * count * pile {
			step, ok := stepWithout(w, slow, chance)
			if !ok {
				break
			}
			if _, err := w.Do(step); err != nil {
				return false
			}
			if outside, err := properties.OutOfBounds(bounds, w); outside || err != nil {
				break
			}
			if w.InFlight() > pile && len(w.Inbox(slow)) > pile {
				return true
			}
		}
	}
	return false
}

// stepWithout draws a step of another node. It draws a request only when nothing else
// is left, so that no contention ends the run in a deadlock.
func stepWithout(w *system.World, slow model.Node, chance *rand.Rand) (system.Step, bool) {
	var obligatory, requests []system.Step
	for _, step := range w.Steps(false) {
		switch {
		case step.Node == slow:
		case system.Obligatory(step.Kind):
			obligatory = append(obligatory, step)
		case step.Kind == model.Request:
			requests = append(requests, step)
		}
	}
	for _, steps := range [][]system.Step{obligatory, requests} {
		if len(steps) > 0 {
			return steps[chance.IntN(len(steps))], true
		}
	}
	return system.Step{}, false
}
