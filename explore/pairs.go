package explore

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/pairwise"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A proof by pairs reaches far beyond any search, but may fail or never end. So it
// runs in the pauses of the search, on a budget that grows with the search's states.
const (
	// firstPairBudget is what it gets at once. Later budgets are doublings of it.
	firstPairBudget = 1 << 15
	// roundsPairBudget is what it gets for each number of rounds beyond the first.
	roundsPairBudget = 1 << 16
	// unboundedPairBudget is what it gets for any number of requests, in a small system
	// for which one round is already proved.
	unboundedPairBudget = 1 << 17
	// One unit of budget costs as much as about four states, and there may be two
	// proofs under way. At this rate they add about a fifth to a search at most.
	statesPerPairUnit = 32
	// unitsPerState is the rate while the search is sure to be far from its end.
	unitsPerState = 8
)

// errProvedByPairs ends a search that is no longer needed.
var errProvedByPairs = errors.New("proved by pairs")

// A pairProof is an attempt to prove some properties for one number of rounds. Groups
// share it, since the views are the same for every property.
type pairProof struct {
	sys   *system.System
	goals []properties.Property
	// prover is nil once more budget would not help.
	prover *pairwise.Prover
	// budget is the one at which it last stopped, with that outcome.
	budget  int64
	outcome pairwise.Outcome
	// busy is set while a group advances it. Others see that if its turn ends meanwhile.
	busy bool
	// weaker, unless nil, is the same proof for fewer rounds. If that must fail, so must this.
	weaker *pairProof
}

func newPairProof(base *system.System, rounds model.Rounds, goals []properties.Property) (*pairProof, error) {
	sys, err := withRounds(base, rounds...) // of its own, since the proof makes it detect reads of stamps
	if err != nil {
		return nil, err
	}
	goals = slices.DeleteFunc(slices.Clone(goals), func(goal properties.Property) bool {
		return !pairwise.Applies(sys, goal) || sys.Unbounded() && needsBound(goal)
	})
	return &pairProof{sys: sys, goals: goals, prover: pairwise.New(sys, goals)}, nil
}

func (p *plan) mayUsePairs() bool { return !p.noReduce && !p.searchOnly }

// planPairProofs prepares those for unbounded rounds, which cover any bound and are
// often the smaller, and after them those for the rounds of sys.
func (x *exhaustive) planPairProofs(sys *system.System, chosen []properties.Property) error {
	// These take steps unchecked, which must wait until a glance has checked them.
	x.pilesUp = sync.OnceValue(func() bool { return mayPileUp(sys) })
	x.leastStates = sync.OnceValue(func() int64 {
		if sys.Unbounded() && x.pilesUp() {
			return 1 << mostBusy
		}
		return leastStates(sys)
	})
	if !x.mayUsePairs() {
		return nil
	}
	// A rule that the proof cannot judge should not spoil that of a built-in property.
	sameKind := func(a, b properties.Property) bool { return (a.Rule == nil) == (b.Rule == nil) }
	for _, goals := range prose.Group(chosen, sameKind) {
		unbounded, err := newPairProof(sys, model.Rounds{model.Unbounded}, goals)
		if err != nil {
			return err
		}
		x.pairProofs = append(x.pairProofs, unbounded)
		if slices.Equal(sys.Settings().Rounds, unbounded.sys.Settings().Rounds) {
			continue
		}
		unbounded.weaker, err = newPairProof(sys, sys.Settings().Rounds, goals)
		if err != nil {
			return err
		}
		x.pairProofs = append(x.pairProofs, unbounded.weaker)
	}
	return nil
}

// mayPileUp reports whether, with unbounded rounds, some node's inbox can grow without end.
func mayPileUp(base *system.System) bool {
	sys, err := withRounds(base, model.Unbounded)
	if err != nil {
		return false
	}
	slow, _ := system.Guard(context.Background(), sys, func(context.Context) (model.Node, error) {
		return laggard(sys), nil
	})
	return slow != 0
}

// mostBusy channels make more states than any search can visit.
const mostBusy = 40

// leastStates is about the fewest that a search can have. Once every node has requested,
// any subset of the busy channels may have delivered a message.
func leastStates(sys *system.System) int64 {
	busy, err := system.Guard(context.Background(), sys, func(context.Context) (busy int, _ error) {
		w := sys.Start()
		for _, node := range sys.Settings().Requesters {
			if step := (system.Step{Kind: model.Request, Node: node}); w.Enabled(step, false) {
				if _, err := w.Do(step); err != nil {
					return 0, err
				}
			}
		}
		for _, to := range sys.Nodes() {
			for _, from := range sys.Nodes() {
				busy += min(len(w.Channel(from, to)), 1)
			}
		}
		return busy, nil
	})
	if err != nil {
		return 0 // a search will show the way to the mistake
	}
	return 1 << min(busy, mostBusy)
}

// pairBudget is what proofs by pairs may spend once a search has visited so many states.
func (x *exhaustive) pairBudget(states int64) int64 {
	return max(firstPairBudget, states/statesPerPairUnit, min(states*unitsPerState, 4*x.leastStates()))
}

// advance goes on with the proof, unless it has had this budget or another group is at work on it.
func (proof *pairProof) advance(ctx context.Context, g *group, budget int64) {
	if proof.prover == nil || proof.budget >= budget || proof.busy {
		return
	}
	proof.busy = true
	defer func() { proof.busy = false }()
	defer g.task.Store(g.task.Load())
	var begun atomic.Bool
	prover := proof.prover
	outcome, err := system.Guard(ctx, proof.sys, func(ctx context.Context) (pairwise.Outcome, error) {
		// A guard starts again after a step that never returns, which may be an unreal one.
		if begun.Swap(true) {
			return pairwise.Outcome{}, pairwise.ErrUnprovable
		}
		meter := limits.NewMeter(g.turn.Pausing(ctx), g.maxMemory)
		g.task.Store(&task{"proving by pairs of nodes for " + boundInWords(proof.sys.Settings().Rounds), meter})
		return prover.Prove(meter, g.workers, budget), nil
	})
	proof.budget = budget
	proof.outcome = outcome
	if err != nil || !errors.Is(outcome.Stopped, limits.ErrBudget) {
		proof.prover = nil
	}
	if mistake, ok := errors.AsType[*system.Mistake](outcome.Stopped); ok {
		g.impurity.CompareAndSwap(nil, &impurity{proof.sys, proof.goals[0], mistake})
	}
}

// An impurity is a step that a proof by pairs has found to depend on more than its arguments.
type impurity struct {
	sys     *system.System
	goal    properties.Property
	mistake *system.Mistake
}

// checkPurity fails if there is an impurity, with the way to it if a search finds that.
func (x *exhaustive) checkPurity(ctx context.Context) error {
	found := x.impurity.Load()
	if found == nil {
		return nil
	}
	g := &group{exhaustive: x}
	if _, err := g.judge(ctx, found.sys, []properties.Property{found.goal}, roundsBudget); err != nil {
		return err
	}
	return found.mistake
}

// proves reports whether the proof gets a goal proved within a budget. What another
// group has spent beyond that does not count, so that no verdict depends on the others.
func (proof *pairProof) proves(ctx context.Context, g *group, goal properties.Property, budget int64) bool {
	if !slices.Contains(properties.Names(proof.goals), goal.Name) || g.sys.Erratic() {
		return false
	}
	if weaker := proof.weaker; weaker != nil && !weaker.proves(ctx, g, goal, firstPairBudget) {
		if weaker.budget == firstPairBudget && errors.Is(weaker.outcome.Stopped, pairwise.ErrUnprovable) {
			return false
		}
	}
	if ctx.Err() == nil {
		proof.advance(ctx, g, budget)
	}
	// The group's own rounds are proved whatever that costs, so there the verdict is the same.
	counts := proof.budget <= budget || slices.Equal(proof.sys.Settings().Rounds, g.sys.Settings().Rounds)
	return counts && slices.Contains(properties.Names(proof.outcome.Proved), goal.Name)
}

func (proof *pairProof) finding(goal properties.Property) finding {
	return finding{goal: goal, Result: Result{
		Property: goal.Name, Says: goal.Says, Verdict: Holds, Rounds: proof.sys.Settings().Rounds,
		Method: Pairs, Reduced: true, States: proof.outcome.Locals, Views: proof.outcome.Views,
	}}
}

// byPairs lets some proofs take turns up to a budget, and returns the goals that they prove.
func (g *group) byPairs(
	ctx context.Context, proofs []*pairProof, goals []properties.Property, most int64,
) (proved []finding) {
	goals = slices.Clone(goals)
	for budget := int64(firstPairBudget); budget <= most; budget *= 2 {
		for _, proof := range proofs {
			share := budget
			// Where channels grow, unbounded rounds are the far larger proof, so the other goes ahead.
			if budget > firstPairBudget && slices.Contains(proofs, proof.weaker) && g.pilesUp() {
				share = max(budget/8, firstPairBudget)
			}
			goals = slices.DeleteFunc(goals, func(goal properties.Property) bool {
				holds := proof.proves(ctx, g, goal, share)
				if holds {
					proved = append(proved, proof.finding(goal))
				}
				return holds
			})
		}
	}
	return proved
}

// tryPairs concludes what pairs prove within the budget that the searches have earned them.
func (p *prover) tryPairs() {
	if p.budget > 0 {
		return
	}
	for _, f := range p.group.byPairs(p.unpaused, p.group.pairProofs, p.open(), p.pairBudget) {
		*p.finding(f.goal) = f
	}
}

// A rival is the context of a search, whose Err pauses it for the proofs by pairs each
// time that its states have doubled, and ends it once they have proved all its goals.
type rival struct {
	context.Context
	prover *prover
	// next is the number of states at which to pause.
	next   atomic.Int64
	proved atomic.Bool
	// mu holds back the search's other workers.
	mu    sync.Mutex
	goals []properties.Property
}

// follow sets the goals of the search. Given none, the rival stands by.
func (r *rival) follow(goals []properties.Property) {
	r.goals = goals
	r.proved.Store(false)
	r.next.Store(math.MaxInt64)
	if len(goals) > 0 && len(r.prover.group.pairProofs) > 0 {
		r.prover.meter.States.Store(0)
		r.next.Store(firstPairBudget / unitsPerState)
	}
}

func (r *rival) Err() error {
	if r.prover.meter.States.Load() >= r.next.Load() {
		r.pause()
	}
	if r.proved.Load() {
		return errProvedByPairs
	}
	if found := r.prover.group.impurity.Load(); found != nil && found.sys != r.prover.sys {
		return found.mistake
	}
	return r.Context.Err()
}

func (r *rival) pause() {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.prover
	for states := r.next.Load(); states <= p.meter.States.Load() && !r.proved.Load(); states *= 2 {
		p.pairBudget = max(p.pairBudget, p.group.pairBudget(states))
		proved := p.group.byPairs(p.unpaused, p.group.pairProofs, r.goals, p.pairBudget)
		r.proved.Store(len(proved) == len(r.goals))
		r.next.Store(2 * states)
	}
}

// concludeByPairs follows the searches. Where they have failed nothing else is left to try,
// so the proofs by pairs get some more.
func (p *prover) concludeByPairs() {
	if p.budget > 0 {
		return
	}
	p.closeEngine()
	for i, f := range p.findings {
		if f.Verdict != Incomplete {
			continue
		}
		budget := max(2*p.pairBudget, firstPairBudget)
		for _, proof := range p.group.byPairs(p.unpaused, p.group.pairProofs, []properties.Property{f.goal}, budget) {
			p.findings[i] = proof
		}
	}
}
