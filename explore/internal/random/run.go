package random

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A runner makes one run after another, on one goroutine. What it draws for a run
// depends on the seed and the run's number alone, and not on what it judges.
type runner struct {
	*Search
	nodes   []model.Node
	source  rand.PCG
	rng     *rand.Rand
	world   *system.World
	monitor *properties.Monitor

	workload
	schedule *schedule
	// inOrder is whether an unordered network mostly keeps order anyway.
	inOrder    bool
	prompting  bool
	partitions bool
	// judgesRules is whether a step may take long, so that each must heed the time limit.
	judgesRules bool

	number int64
	steps  []system.Step
	// outcome is that of the latest step.
	outcome system.Outcome
	// deadline is the step at which the run is cut off, unless it gets anywhere.
	deadline int
	// stop is the step at which it goes over to seeking a cycle.
	stop int
	// restarted is whether a timer that was running has been started afresh.
	restarted bool
	// open is the properties that the run has not violated so far.
	open    []*Target
	over    bool
	scratch []system.Step
	// zoneBytes sums the size of the zone after each step.
	zoneBytes int64

	findings
}

func (s *Search) newRunner() *runner {
	r := &runner{Search: s, nodes: s.sys.Nodes(), world: s.sys.Start(), prompting: s.prompts}
	r.rng = rand.New(&r.source)
	r.partitions = s.sys.Settings().Faults.Partitions > 0
	r.schedule, r.wishes = newSchedule(r.rng, len(r.nodes)), make([]int, len(r.nodes))
	if !slices.ContainsFunc(s.Targets, func(t *Target) bool { return t.Property.Observes.Has(properties.Causality) }) {
		r.world.ForgetCausality()
	}
	var judged []properties.Property
	for _, t := range s.Targets {
		judged = append(judged, t.Property)
		r.judgesRules = r.judgesRules || t.Property.Rule != nil
	}
	r.monitor = properties.NewMonitor(r.world, judged...)
	return r
}

// play makes one run, and adds to the findings.
func (r *runner) play(ctx context.Context, seed uint64, number int64, targets []*Target) {
	r.begin(seed, number, targets)
	r.finish(ctx)
}

func (r *runner) finish(ctx context.Context) {
	r.stop, r.restarted = never, false
	if r.sys.Unbounded() {
		r.mayStopEarly()
	}
	var step system.Step
	for !r.over && len(r.steps) < min(r.stop, r.deadline) && r.next(&step) {
		r.take(&step)
		if (r.judgesRules || len(r.steps)%1024 == 0) && ctx.Err() != nil {
			return
		}
	}
	r.Steps += int64(len(r.steps))
	r.judgePostponed()
	if !r.over && r.world.Obliged() {
		if len(r.steps) >= r.deadline && r.world.In(model.Waiting).Len() > 0 {
			r.CutOff++
		}
		r.seekCycle(ctx)
	}
	if ctx.Err() == nil {
		r.Runs++
	}
}

// mayStopEarly ends some runs at a random point. A cycle that starves a node can begin
// anywhere, but would be missed at the end of a run, when the others have stopped
// requesting, or a timer that could have been reset for ever has fired.
func (r *runner) mayStopEarly() {
	if r.rng.IntN(3) == 0 {
		r.stop = min(r.stop, len(r.steps)+anyScale(r.rng, r.length))
	}
}

func (r *runner) begin(seed uint64, number int64, targets []*Target) {
	// Streams with neighbouring seeds are alike, so one is used to seed another.
	r.source.Seed(seed, uint64(number))
	r.source.Seed(r.source.Uint64(), r.source.Uint64())
	r.number, r.over = number, false
	r.steps, r.open = r.steps[:0], append(r.open[:0], targets...)
	r.monitor.Reset()
	r.draw(r.rng, r.sys, r.perRequest, r.plan.MostRequests)
	r.schedule.begin(oneOf(r.rng, r.schedulers), r.length)
	r.inOrder = coin(r.rng)
	r.schedule.slowTimers = r.world.Clocks() != nil && coin(r.rng)
	if r.schedule.slowTimers {
		r.schedule.lateInEight = r.rng.IntN(4)
	}
	r.schedule.slowHeals = r.partitions && coin(r.rng)
	for _, a := range r.firstLinks {
		r.schedule.set(a, true)
	}
	for i := range r.nodes {
		r.refresh(uint8(i))
		r.noteReadiness(r.nodes[i])
	}
	r.extendDeadline()
	r.judge()
}

// next chooses a step, unless nothing is left to do. Steps are filled in where
// they lie, because they are too large to return through each level cheaply.
func (r *runner) next(step *system.Step) bool {
	now, idle := len(r.steps), !r.world.Obliged()
	if (now >= r.nextFault || idle && len(r.ready) == 0) && r.fault(step) {
		return true
	}
	switch {
	case len(r.ready) == 0:
	case now > 0 && r.reflex(&r.steps[now-1]):
		*step = r.request(r.steps[now-1].Node)
		return true
	case idle || r.burst > 0 || now >= r.nextRequest:
		*step = r.request(oneOf(r.rng, r.ready))
		return true
	}
	return r.duty(step)
}

// duty lets the scheduler choose among the steps that must happen.
func (r *runner) duty(step *system.Step) bool {
	if !r.world.Obliged() {
		return false
	}
	a := r.schedule.choose(len(r.steps))
	node := r.nodes[a.node]
	switch a.source {
	case exits:
		*step = system.Step{Kind: model.Exit, Node: node}
	case heals:
		*step = system.Step{Kind: model.Heal, Node: node}
	case timers:
		*step = system.Step{Kind: model.Timer, Node: node, Timer: oneOf(r.rng, r.world.Local(node).Timers).Name}
		for step.Kind == model.Timer && !r.world.Due(step.Node, step.Timer) {
			*step = r.world.Blocker(step.Node, step.Timer)
		}
		if step.Kind != model.Timer {
			r.delivery(step, step.Peer, step.Node)
		}
	default:
		r.delivery(step, r.nodes[a.source], node)
	}
	return true
}

// delivery chooses a message on a link that has some, or one that has to arrive before those.
func (r *runner) delivery(step *system.Step, from, to model.Node) {
	index := 0
	if choices := r.world.Deliverable(from, to); choices == 0 {
		from = r.oldestSender(to)
	} else if choices > 1 && (!r.inOrder || r.rng.IntN(8) == 0) {
		index = r.rng.IntN(choices)
	}
	*step = system.Step{Kind: r.world.Channel(from, to)[index].Arrival(), Node: to, Peer: from, Index: index}
}

// oldestSender finds a message that even a causal network cannot hold back.
func (r *runner) oldestSender(to model.Node) (sender model.Node) {
	oldest := never
	for _, from := range r.nodes {
		if channel := r.world.Channel(from, to); len(channel) > 0 && channel[0].ID < oldest {
			sender, oldest = from, channel[0].ID
		}
	}
	return sender
}

// take does a step, brings the agenda up to date, and judges the state.
func (r *runner) take(step *system.Step) {
	r.steps = append(r.steps, *step)
	outcome := &r.outcome
	if r.monitor.DoInto(outcome, step) != nil {
		r.blame(r.Targets[0])
		return
	}
	self, after := uint8(r.sys.Index(step.Node)), r.world.Local(step.Node)
	if system.Consumes(step.Kind) && len(r.world.Channel(step.Peer, step.Node)) == 0 {
		r.schedule.remove(actor{self, uint8(r.sys.Index(step.Peer))})
	}
	for i := range outcome.Sends {
		if m := &outcome.Sends[i]; r.world.Holds(m) {
			r.schedule.set(actor{uint8(r.sys.Index(m.To)), uint8(r.sys.Index(m.From))}, true)
		}
	}
	turned := after.Phase != outcome.Before.Phase || step.Kind == model.Request
	if turned || len(after.Timers) != len(outcome.Before.Timers) || after.Cut != outcome.Before.Cut {
		r.refresh(self)
	}
	if turned {
		if step.Kind == model.Request {
			r.wishes[self]--
		}
		r.noteReadiness(step.Node)
		r.extendDeadline()
	}
	if !r.restarted && len(outcome.Armed) > 0 && restartsTimer(step, outcome) {
		r.restarted = true
		r.mayStopEarly()
	}
	if r.world.InFlight() > r.flood {
		r.deadline = 0
	}
	if clocks := r.world.Clocks(); clocks != nil {
		r.zoneBytes += int64(clocks.Size())
	}
	if r.judge() {
		r.count(step, &outcome.Consumed.Message, outcome.Entered)
	}
}

func restartsTimer(step *system.Step, outcome *system.Outcome) bool {
	return slices.ContainsFunc(outcome.Before.Timers, func(timer system.Timer) bool {
		return timer.Name != step.Timer && outcome.Rearms(timer.Name)
	})
}

// refresh puts a node's own actors on the agenda, or takes them off.
func (r *runner) refresh(node uint8) {
	l := r.world.Local(r.nodes[node])
	r.schedule.set(actor{node, exits}, l.Phase == model.Critical)
	r.schedule.set(actor{node, timers}, len(l.Timers) > 0)
	r.schedule.set(actor{node, heals}, l.Cut && l.Phase != model.Down)
	if l.Phase == model.Down || l.Cut {
		for peer := range uint8(len(r.nodes)) {
			r.dropIfEmpty(actor{node, peer})
			r.dropIfEmpty(actor{peer, node})
		}
	}
}

func (r *runner) dropIfEmpty(link actor) {
	if len(r.world.Channel(r.nodes[link.source], r.nodes[link.node])) == 0 {
		r.schedule.remove(link)
	}
}

// extendDeadline allows for the next change of phase. Tokens and heartbeats never
// stop, so a run that has served everyone gets only time to settle.
func (r *runner) extendDeadline() {
	busy := r.world.In(model.Waiting).Len() + r.world.In(model.Critical).Len()
	allowed := 2*r.world.InFlight() + 2*len(r.nodes)
	if busy > 0 || len(r.ready) > 0 || len(r.faults) > 0 {
		allowed += r.patience(busy)
	}
	r.deadline = len(r.steps) + allowed
}

// patience is far more steps than it should take to serve one of so many requests.
func (r *runner) patience(requests int) int {
	return 200 + 8*(requests+1)*max(len(r.nodes), r.perRequest)
}
