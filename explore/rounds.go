package explore

import (
	"context"
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/model"
)

// This file chooses the rounds when none are given. One round is proved whatever it
// costs. All else gets a small and fixed effort, counted in states or runs, so that
// the verdicts are the same on every machine.
const (
	// unboundedBudget is how many states a proof for any number of requests may visit.
	unboundedBudget = 100_000
	// roundsBudget is the same for each number of rounds from 2 to deepestRounds.
	roundsBudget  = 300_000
	deepestRounds = 5
	// sampledRounds is how often a node may request in the random runs.
	sampledRounds = deepestRounds + 1
)

// sampledRuns makes about the same number of steps at any N.
func sampledRuns(nodes int) int64 { return int64(min(max(8000/(nodes*nodes), 8), 500)) }

// needsBound reports whether a property reads what is lost when rounds are unbounded.
func needsBound(goal properties.Property) bool { return goal.Rule != nil && goal.Rule.NeedsBound }

// mayImprove reports whether more rounds could change what is known of a property.
func mayImprove(f finding) bool {
	return f.Verdict == "" || f.Verdict == Holds && !slices.Contains(f.Rounds, model.Unbounded)
}

// lookBeyond tries any number of requests, and then random runs of several rounds.
// Many bugs need a second or third request, and starvation an endless stream.
func (g *group) lookBeyond(ctx context.Context) error {
	g.tryUnboundedPairs(ctx, firstPairBudget)
	if err := g.tryUnbounded(ctx); err != nil {
		return err
	}
	return g.tryRandomRuns(ctx)
}

func (g *group) tryUnboundedPairs(ctx context.Context, budget int64) {
	proofs := slices.DeleteFunc(
		slices.Clone(g.pairProofs),
		func(proof *pairProof) bool { return !proof.sys.Unbounded() },
	)
	g.adoptByPairs(ctx, proofs, g.goals(mayImprove), budget)
}

func (g *group) adoptByPairs(ctx context.Context, proofs []*pairProof, goals []properties.Property, budget int64) {
	for _, f := range g.byPairs(ctx, proofs, goals, budget) {
		g.adopt(f)
	}
	for _, proof := range proofs {
		if errors.Is(proof.outcome.Stopped, limits.ErrMemory) {
			g.noteLimit(limits.ErrMemory, goals)
		}
	}
	g.noteLimit(ctx.Err(), goals)
}

// noteLimit follows work that has no verdict in which to say that it was cut short.
func (g *group) noteLimit(reason error, goals []properties.Property) {
	if reason == nil {
		return
	}
	for _, goal := range goals {
		findingOf(g.findings, goal.Name).limited = new(g.stoppedBy(reason))
	}
}

func (g *group) tryUnbounded(ctx context.Context) error {
	goals := g.goals(mayImprove)
	if len(goals) == 0 || needsBound(goals[0]) {
		return nil
	}
	sys, err := withRounds(g.sys, model.Unbounded)
	if err != nil {
		return err
	}
	findings, err := g.judge(ctx, sys, goals, unboundedBudget)
	if err != nil {
		return err
	}
	for _, f := range findings {
		g.adopt(f)
		if f.Trace == nil || f.Trace.Cycle > 0 {
			continue
		}
		// A run that ends needs only so many rounds, and the verdict should say how few.
		if err := g.tryRounds(ctx, roundsUsed(f.Trace), f.goal); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) tryRandomRuns(ctx context.Context) error {
	goals := g.goals(mayImprove)
	if len(goals) == 0 {
		return nil
	}
	sys, err := withRounds(g.sys, sampledRounds)
	if err != nil {
		return err
	}
	sample := func(p *prover) error { return p.sample(sampledRuns(sys.Settings().Nodes)) }
	findings, err := g.attempt(ctx, sys, unjudged(sys, goals), 0, sample)
	if err != nil {
		return err
	}
	g.noteLimit(ctx.Err(), goals)
	findings = slices.DeleteFunc(findings, func(f finding) bool { return f.Trace == nil })
	sameRounds := func(a, b finding) bool { return roundsUsed(a.Trace) == roundsUsed(b.Trace) }
	for _, alike := range prose.Group(findings, sameRounds) {
		if err := g.adoptShortened(ctx, alike); err != nil {
			return err
		}
	}
	return nil
}

// adoptShortened states violations for the rounds that their traces use, and looks
// there for shorter ones.
func (g *group) adoptShortened(ctx context.Context, findings []finding) error {
	sys, err := withRounds(g.sys, roundsUsed(findings[0].Trace))
	if err != nil {
		return err
	}
	var goals []properties.Property
	for i := range findings {
		f := &findings[i]
		f.Rounds = sys.Settings().Rounds
		f.Trace.Settings.Rounds = f.Rounds
		goals = append(goals, f.goal)
	}
	budget := int64(roundsBudget)
	if sys.Settings().Rounds[0] == 1 {
		budget = 0
	}
	findings, err = g.attempt(ctx, sys, findings, budget, func(p *prover) error { return p.shorten(goals) })
	for _, f := range findings {
		g.adopt(f)
	}
	return err
}

// roundsUsed is the most requests that one node makes in a trace, and at least one.
func roundsUsed(t *counterexamples.Trace) int {
	requests := map[model.Node]int{}
	most := 1
	for _, step := range t.Steps {
		if step.Event() == model.Request {
			requests[step.Node]++
			most = max(most, requests[step.Node])
		}
	}
	return most
}

// proveAndDeepen proves one round, and then more while they fit in their budget.
func (g *group) proveAndDeepen(ctx context.Context) error {
	// A system that took more than a glance can afford more for a stronger proof.
	budget := int64(unboundedPairBudget)
	if len(g.goals(func(f finding) bool { return f.Verdict == "" })) > 0 {
		budget = min(max(4*g.leastStates(), 4*unboundedPairBudget), 8*unboundedPairBudget)
	}
	if err := g.prove(ctx); err != nil {
		return err
	}
	g.tryUnboundedPairs(ctx, budget)
	for rounds := 2; rounds <= deepestRounds; rounds++ {
		if err := g.deepen(ctx, rounds); err != nil {
			return err
		}
	}
	return nil
}

// deepen tries one round more for what holds so far. More rounds have more states, so
// pairs are not tried again once they have failed, nor a search that must be over its budget.
func (g *group) deepen(ctx context.Context, rounds int) error {
	holdsSoFar := func(f finding) bool { return f.Verdict == Holds && f.Rounds[0] == rounds-1 }
	goals := g.goals(holdsSoFar, func(f finding) bool { return f.Method == Pairs || rounds == 2 })
	if len(goals) > 0 && g.mayUsePairs() {
		proof, err := newPairProof(g.sys, model.Rounds{rounds}, goals)
		if err != nil {
			return err
		}
		g.adoptByPairs(ctx, []*pairProof{proof}, goals, roundsPairBudget)
	}
	goals = g.goals(holdsSoFar, func(f finding) bool {
		if f.Method == Pairs {
			return g.leastStates() <= roundsBudget
		}
		return f.States <= roundsBudget
	})
	return g.tryRounds(ctx, rounds, goals...)
}

func (g *group) tryRounds(ctx context.Context, rounds int, goals ...properties.Property) error {
	if len(goals) == 0 {
		return nil
	}
	sys, err := withRounds(g.sys, rounds)
	if err != nil {
		return err
	}
	findings, err := g.judge(ctx, sys, goals, roundsBudget)
	for _, f := range findings {
		g.adopt(f)
	}
	return err
}

// adopt takes in what a search with other rounds has found, if that says more.
func (g *group) adopt(next finding) {
	f := findingOf(g.findings, next.goal.Name)
	switch {
	case f.Verdict == Violated && next.Trace == nil:
	case next.Verdict != Incomplete:
		next.limited = f.limited
		*f = next
	case next.OutOfMemory || next.OutOfTime || next.interrupted:
		// The next search may be smaller and end well, but this one did not do its work.
		f.limited = &next.Result
	}
}
