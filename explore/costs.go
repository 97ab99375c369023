package explore

import (
	"cmp"
	"context"
	"errors"

	"github.com/dmxcheck/dmxcheck/explore/internal/costs"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// DefaultCostBudget is the [CostBudget] that measures any built-in protocol on three nodes quickly.
const DefaultCostBudget = 100_000

// A Cost is the least and the most of something, over the runs that were explored.
type Cost struct {
	Least, Most float64
	// Found is whether there was a run to measure.
	Found bool
	// Unbounded means that there is no most. Most is then 0.
	Unbounded bool
	// Partial means that a limit cut the search short. The figures are those of real
	// runs, but other runs may cost less or more.
	Partial bool
	// Stuck means that some runs never serve a request. They are left out.
	Stuck bool
}

// LoneCosts are those of a request that is made while the system is at rest, if
// every message takes one hop.
type LoneCosts struct {
	// Messages counts deliveries from the request on, those after the exit included.
	Messages Cost
	// ClientDelay is the hops from the request to the entry.
	ClientDelay Cost
}

// Costs are what [Measure] finds. docs/costs.md defines each.
type Costs struct {
	// Verdicts are for the settings of Contended.
	Verdicts *Report
	// First is for the first request of a run, Second for the one after it, and Alone for both.
	First, Second, Alone LoneCosts
	// Contended is the messages of a run in which all requests are served, over their number.
	Contended Cost
	// SyncDelay is the hops from an exit to the entry of a node that was waiting.
	SyncDelay Cost
	// Overtaken is how often later requests enter while one waits, within OvertakenRounds.
	Overtaken       Cost
	OvertakenRounds model.Rounds
}

// CostBudget sets about how many states each search of [Measure] may visit.
func CostBudget(states int) Option { return func(p *plan) { p.costBudget = states } }

// Measure explores what a protocol costs when nothing fails. Without [Rounds],
// contention is one request from each requester, and overtaking has no bound on
// requests. If ctx ends first, the costs are partial. Errors are as for [Check].
func Measure[S, M any](ctx context.Context, p model.Protocol[S, M], options ...Option) (*Costs, error) {
	return RunCosts(ctx, system.Of(p), options...)
}

// RunCosts is [Measure] for a protocol that is chosen at run time.
func RunCosts(ctx context.Context, p system.Protocol, options ...Option) (*Costs, error) {
	plan := planOf(options)
	sys, chosen, err := plan.Resolve(p)
	switch {
	case err != nil:
		return nil, err
	case plan.random.on || plan.tally || plan.progress != nil:
		return nil, errors.New("costs are measured without random search, counts of steps or progress reports")
	case plan.costBudget < 0:
		return nil, errors.New("the budget of states cannot be negative")
	case plan.Settings.Faults != model.Faults{}:
		return nil, errors.New("costs are measured without faults")
	case sys.Unbounded():
		return nil, errors.New(
			"messages per entry need a finite number of rounds; " +
				"without one, overtaking is measured for unbounded rounds",
		)
	}
	plan.costBudget = cmp.Or(plan.costBudget, DefaultCostBudget)
	if plan.maxMemory <= 0 {
		plan.maxMemory = limits.Usable()
	}
	c := &Costs{Verdicts: newReport(sys), OvertakenRounds: plan.Settings.Rounds}
	if len(c.OvertakenRounds) == 0 {
		c.OvertakenRounds = model.Rounds{model.Unbounded}
	}
	// The cheapest come first, so that a time limit leaves the most answers.
	for _, part := range []struct {
		rounds  model.Rounds
		measure func(context.Context, *system.System, *Costs) error
	}{
		{model.Rounds{2}, plan.measureTimed},
		{sys.Settings().Rounds, plan.measureContention},
		{c.OvertakenRounds, plan.measureOvertaking},
	} {
		c, err = measurePart(ctx, sys, part.rounds, *c, part.measure)
		if err != nil {
			return nil, err
		}
	}
	return c, plan.judgeWithinBudget(ctx, sys, chosen, c.Verdicts)
}

// proofsPerCost is how many more states a proof gets than a cost: they are cheaper.
const proofsPerCost = 4

func (p *plan) judgeWithinBudget(
	ctx context.Context,
	sys *system.System,
	chosen []properties.Property,
	to *Report,
) error {
	x, err := p.newExhaustive(sys, chosen)
	if err != nil {
		return err
	}
	for _, g := range x.groups {
		g.findings, err = g.judge(ctx, g.sys, g.goals(), proofsPerCost*int64(p.costBudget))
		if err != nil {
			return err
		}
	}
	x.fill(to, chosen)
	return nil
}

// measurePart returns the costs so far, with what one search adds to them.
func measurePart(
	ctx context.Context,
	base *system.System,
	rounds model.Rounds,
	soFar Costs,
	measure func(context.Context, *system.System, *Costs) error,
) (*Costs, error) {
	sys, err := withRounds(base, rounds...)
	if err != nil {
		return nil, err
	}
	c, err := system.Guard(ctx, sys, func(ctx context.Context) (*Costs, error) {
		c := soFar // an attempt that Guard abandons keeps its own
		return &c, measure(ctx, sys, &c)
	})
	if errors.Is(err, costs.ErrFaulty) || errors.As(err, new(*system.Mistake)) { // a check shows the way to it
		_, traced := Run(ctx, sys.Protocol(), Settings(sys.Settings()), Properties(properties.Mutex))
		err = cmp.Or(traced, err)
	}
	return c, err
}

func (p *plan) measureTimed(ctx context.Context, sys *system.System, c *Costs) error {
	first, second, err := costs.Alone(ctx, sys, p.costBudget)
	if err != nil {
		return err
	}
	c.First = LoneCosts{costOf(first.Messages, 1), costOf(first.Delay, 1)}
	c.Second = LoneCosts{costOf(second.Messages, 1), costOf(second.Delay, 1)}
	c.Alone = LoneCosts{costOf(first.Messages.Join(second.Messages), 1), costOf(first.Delay.Join(second.Delay), 1)}
	handover, err := costs.Handover(ctx, sys, p.costBudget)
	c.SyncDelay = costOf(handover, 1)
	return err
}

func (p *plan) measureContention(ctx context.Context, sys *system.System, c *Costs) error {
	entries := 0
	for _, node := range sys.Nodes() {
		entries += sys.Rounds(node)
	}
	total, err := costs.Contended(ctx, sys, p.maxMemory, p.costBudget)
	c.Contended = costOf(total, entries)
	return err
}

func (p *plan) measureOvertaking(ctx context.Context, sys *system.System, c *Costs) error {
	times, err := costs.Overtaking(ctx, sys, p.maxMemory, p.costBudget)
	c.Overtaken = costOf(times, 1)
	return err
}

func costOf(s costs.Span, entries int) Cost {
	per := float64(entries)
	return Cost{float64(s.Least) / per, float64(s.Most) / per, s.Found, s.Unbounded, s.Partial, s.Stuck}
}
