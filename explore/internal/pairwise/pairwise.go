// Package pairwise proves properties without building a state of the whole system.
//
// For each two nodes it finds every view: the two nodes' states, and the channels
// between them. A message from a third node may arrive at any state at which it does in
// a view of that node's own pair. So each pair's part of a reachable state is a view, and
// a property holds if no choice of states for all nodes both violates it and fits the
// views. There are views that no run has, so the method can only prove.
//
// A proof has three stages:
//
//  1. Find each node's states and steps (node.go) and each pair's views (pair.go), with
//     timestamps kept by their order alone (tickets.go).
//  2. Judge the properties on the views (mutex.go, deadlock.go, order.go, termination.go).
//  3. Run each step again on all that the order leaves out, such as ties, to see that
//     it does the same (confirm.go). Rules are judged there too (rules.go).
//
// docs/pairwise.md has an example, and the argument.
package pairwise

import (
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

type id = intern.ID

// ErrUnprovable is part of each reason for which more effort would not give a proof.
var ErrUnprovable = errors.New("pairs cannot prove it")

// An obstacle is such a reason.
type obstacle string

func (o obstacle) Error() string { return string(o) }
func (obstacle) Unwrap() error   { return ErrUnprovable }

const (
	errDoesNotApply   obstacle = "there is no argument for these properties or faults"
	errViolated       obstacle = "the views allow a violation"
	errStepFails      obstacle = "a step fails, in a situation that may be unreal"
	errLongChannel    obstacle = "a channel keeps growing"
	errTooManyTickets obstacle = "too many timestamps are in use at once"
	errKeepsClock     obstacle = "a step keeps or sends a timestamp that is not known to be a request's"
	errReadsClock     obstacle = "a step depends on a timestamp that is not known to be a request's"
	errReadsNumber    obstacle = "a step or rule reads the number of a timestamp"
	errUnknownTicket  obstacle = "a timestamp travels by way of a third node"
	errTie            obstacle = "equal timestamps are not ordered by their nodes"
	errInstant        obstacle = "a node enters and steps down in one step"
	errSecondToken    obstacle = "a step makes a second token"
)

// These guards end the proof of one property only.
const (
	guardStaleAtRest obstacle = "a past request's ticket is held at rest"
	guardGivingUp    obstacle = "a node can give up again and again"
)

// A Prover looks for proofs of some properties of one system. It calls the protocol's
// code, so it belongs under a [system.Guard].
type Prover struct {
	sys   *system.System
	goals []properties.Property
	nodes []*node
	// pairs are in the order in which a pass takes them.
	pairs []*pair
	meter *meter
	// token, unless nil, is the message that is counted.
	token *token
	// summarising is set once a channel has grown too long.
	summarising bool
	// omitted is for tests, which show that each guard is needed.
	omitted obstacle
}

// An Outcome is what a [Prover] has achieved.
type Outcome struct {
	// Proved are the goals that hold.
	Proved []properties.Property
	// Stopped, if some goal is not proved, says why: [limits.ErrBudget] if a larger
	// budget may help, an error that is [ErrUnprovable], that of the Meter, or the
	// [*system.Mistake] of a step that is impure.
	Stopped error
	// Locals and Steps count the states and steps of single nodes, and Views those of pairs.
	Locals, Steps, Views int64
}

// Applies reports whether pairs can ever prove a property of a system.
func Applies(sys *system.System, goal properties.Property) bool {
	// Only these faults have an argument. A restart sets a clock back. It and a join look at
	// all other nodes, and a partition empties the channels of other pairs.
	f := sys.Settings().Faults
	argued := model.Faults{
		Crashes: f.Crashes, Leaves: f.Leaves, Suspicions: f.Suspicions,
		Drops: f.Drops, Duplicates: f.Duplicates, Cancels: f.Cancels,
	}
	if f != argued || len(sys.Nodes()) < 2 {
		return false
	}
	const judged = properties.Holders | properties.Deadlocks | properties.Cycles |
		properties.Causality | properties.States | properties.Steps
	switch {
	case !judged.Preserve(goal):
		return false
	case goal.Rule != nil:
		return mayJudge(sys, goal.Rule)
	case goal.Observes.Has(properties.Causality):
		return orderImpliesFIFO(sys)
	case goal.Observes.Has(properties.Cycles):
		return !sys.Unbounded() || sys.About().Clocked
	}
	return true
}

// New returns a Prover for those of the goals to which the method [Applies].
func New(sys *system.System, goals []properties.Property) *Prover {
	goals = slices.DeleteFunc(slices.Clone(goals), func(goal properties.Property) bool { return !Applies(sys, goal) })
	return &Prover{sys: sys, goals: goals, meter: &meter{}}
}

// Prove goes on until it has an answer, or until all calls together have spent a budget,
// unless that is 0. A unit of budget is about the work of running one new step: a
// microsecond or two. It can be called again after [limits.ErrBudget], and loses little.
// The outcome does not depend on the number of workers.
//
// The budget is for finding the views. If they prove a goal, it is all but certain to be
// confirmed, which may take some tens of times as long.
func (p *Prover) Prove(m *limits.Meter, workers int, budget int64) Outcome {
	p.meter.Meter = m
	p.meter.budget = budget
	var o Outcome
	o.Stopped = limits.Attempt(func() { o.Proved = p.prove(max(workers, 1)) })
	if o.Stopped == nil && len(o.Proved) < len(p.goals) {
		o.Stopped = errViolated
	}
	for _, n := range p.nodes {
		// An impure step has spoilt all that follows, whether or not any run takes it.
		if err := n.stepper.Audit(); err != nil {
			return Outcome{Stopped: err}
		}
		o.Locals += int64(len(n.locals))
		o.Steps += n.steps
	}
	for _, pair := range p.pairs {
		o.Views += int64(len(pair.views))
	}
	return o
}

func (p *Prover) prove(workers int) []properties.Property {
	if len(p.goals) == 0 {
		limits.Halt(errDoesNotApply)
	}
	if p.nodes == nil {
		p.sys.DetectStampReads()
		p.token = guessToken(p.sys)
		p.startNodes()
	}
	var open []properties.Property
	for {
		err := limits.Attempt(func() { open = p.converge(workers) })
		if err == nil {
			break
		}
		if !p.adapt(err) {
			limits.Halt(err)
		}
	}
	open = strike(open, properties.Cycles, func() bool { return !p.comesToRest() })
	if len(open) == 0 {
		return nil
	}
	return p.confirm(open, workers)
}

// converge finds all views, and returns the goals that they do not violate. It stops early if there are
// none: views are only ever added, so a goal that is lost is lost for good.
func (p *Prover) converge(workers int) []properties.Property {
	open := slices.Clone(p.goals)
	for again := true; again && len(open) > 0; {
		again = p.pass(workers)
		open = p.surviving(open)
	}
	return open
}

// adapt starts again in another way, if there is one that avoids an obstacle.
func (p *Prover) adapt(err error) bool {
	switch {
	case errors.Is(err, errSecondToken):
		p.token = nil
		p.startNodes()
	case errors.Is(err, errLongChannel) && !p.summarising && p.sys.KeepsOrder() && p.sys.About().Clocked:
		p.summarising = true
		p.startPairs()
	default:
		return false
	}
	return true
}

func (p *Prover) startNodes() {
	p.nodes = nil
	for index := range p.sys.Nodes() {
		p.nodes = append(p.nodes, newNode(p, index))
	}
	p.startPairs()
}

func (p *Prover) startPairs() {
	p.pairs = nil
	for _, ends := range tournament(len(p.nodes)) {
		p.pairs = append(p.pairs, newPair(p.nodes[ends[0]], p.nodes[ends[1]]))
	}
}

// surviving returns the goals that the views so far do not violate.
func (p *Prover) surviving(goals []properties.Property) []properties.Property {
	// With no end to the requests, a node could wait for ever while others are served.
	needOrder := properties.Causality
	if p.sys.Unbounded() {
		needOrder |= properties.Cycles
	}
	goals = strike(goals, needOrder, p.mayOvertake)
	goals = strike(goals, properties.Holders, p.mayCrowd)
	return strike(goals, properties.Deadlocks, p.mayDeadlock)
}

// strike drops the goals that observe some aspects, if a test of those finds fault.
func strike(goals []properties.Property, aspects properties.Aspects, faulty func() bool) []properties.Property {
	if !properties.ObservedBy(goals...).Has(aspects) || !faulty() {
		return goals
	}
	return slices.DeleteFunc(goals, func(goal properties.Property) bool { return goal.Observes.Has(aspects) })
}

// require ends the proof unless a premise of its argument is met.
func (p *Prover) require(met bool, otherwise obstacle) {
	if !met && otherwise != p.omitted {
		limits.Halt(otherwise)
	}
}
