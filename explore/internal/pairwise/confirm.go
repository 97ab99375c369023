package pairwise

import (
	"bytes"
	"errors"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// The views rest on steps that were run with all tickets different, and with one value
// for each clock reading that is not kept. Real runs have more:
//
//   - Two nodes can make equal timestamps. Such a tie stands for the order in which the
//     lower node comes first, or in every tie the higher one.
//   - A message's own stamp can be anything from its latest ticket up.
//   - What a node sends to itself has its clock, which can be past all that it holds.
//
// Nothing can intercept == on stamps, so the only way to know that a step does not care
// is to run it in each of those cases.

const (
	// localsPerJob is how many a worker takes at a time.
	localsPerJob = 64
	// confirmationFactor is how many runs of steps a unit of budget allows here.
	confirmationFactor = 64
)

// A tieBreak reports whether the ticket of one owner may equal the next one, of another.
type tieBreak func(first, second byte) bool

func lowerFirst(first, second byte) bool  { return first < second }
func higherFirst(first, second byte) bool { return first > second }

// confirm returns the goals that stand once every step has been run in every case.
func (p *Prover) confirm(goals []properties.Property, workers int) (proved []properties.Property) {
	err := limits.Attempt(func() { proved = p.confirmUnder(lowerFirst, goals, workers) })
	if errors.Is(err, errTie) {
		proved = p.confirmUnder(higherFirst, goals, workers)
	} else if err != nil {
		limits.Halt(err)
	}
	p.require(!p.sys.ReadsStamps(), errReadsNumber)
	return proved
}

func (p *Prover) confirmUnder(order tieBreak, goals []properties.Property, workers int) []properties.Property {
	type job struct {
		*node
		first int
	}
	var jobs []job
	var runs float64
	for _, n := range p.nodes {
		for first := 0; first < len(n.locals); first += localsPerJob {
			jobs = append(jobs, job{n, first})
		}
		runs += n.cases(order)
	}
	if p.meter.budget > 0 && runs > confirmationFactor*float64(p.meter.budget) {
		limits.Halt(limits.ErrBudget)
	}

	rules := newRulebook(p.sys, goals)
	p.meter.share(workers, len(jobs), func() func(int) {
		c := &confirmer{stepper: p.sys.NewStepper(), order: order, rules: rules}
		return func(i int) {
			c.node = jobs[i].node
			locals := c.locals[jobs[i].first:]
			for l := range locals[:min(len(locals), localsPerJob)] {
				c.confirmLocal(&locals[l])
			}
			p.require(!p.sys.ReadsStamps(), errReadsNumber)
		}
	})
	return rules.standing()
}

// cases is about how many runs it takes to confirm the node's steps.
func (n *node) cases(order tieBreak) (runs float64) {
	perInput := make([]float64, len(n.inputs))
	for i := range n.inputs {
		in := &n.inputs[i]
		perInput[i] = float64(uint64(1) << in.tieable(order).count())
		if in.vague {
			perInput[i] *= float64(len(in.owners) + 2)
		}
	}
	for step := range n.allSteps {
		runs += perInput[n.effects[step.Effect].input]
	}
	return runs
}

// tieable returns the places of the tickets that may equal the one before them.
func (o owners) tieable(order tieBreak) (found places) {
	for i := 1; i < len(o); i++ {
		if order(o[i-1], o[i]) {
			found |= place(i)
		}
	}
	return found
}

func (s *situation) tieable(order tieBreak) places {
	if s.step.Kind == model.Request {
		return s.owners.tieable(order) &^ s.brought // it is past the node's clock
	}
	return s.owners.tieable(order)
}

// A confirmer is one worker.
type confirmer struct {
	*node
	stepper *system.Stepper
	order   tieBreak
	rules   *rulebook

	// numbers are the even ones from 2, so that a clock can fall between any two.
	numbers   numbering
	want, got []byte
	stamps    []int
}

// eachNumbering numbers a list of tickets with each choice of ties, starting with none.
func (c *confirmer) eachNumbering(count int, tieable places, do func(tied bool)) {
	if c.omitted == errTie {
		tieable = 0
	}
	for ties := places(0); ; ties = (ties - tieable) & tieable {
		c.numbers = c.numbers[:0]
		for i := range count {
			c.numbers = append(c.numbers, 2*(i+1-(ties&firstPlaces(i+1)).count()))
		}
		do(ties != 0)
		if ties == tieable {
			return
		}
		if ties%64 == 63 {
			c.meter.check()
		}
	}
}

func (c *confirmer) confirmLocal(l *local) {
	c.meter.check()
	c.meter.States.Add(int64(len(l.edges)))
	if c.rules.readsStatesOf(c.name) {
		held := c.holdings[l.holding].owners
		c.eachNumbering(len(held), held.tieable(c.order), func(bool) {
			c.rules.judgeState(c.name, c.load(l.Local, firstPlaces(len(held))))
		})
	}
	for _, e := range l.edges {
		in := &c.inputs[c.effects[e.effect].input]
		c.eachNumbering(len(in.owners), in.tieable(c.order), func(tied bool) { c.confirmEdge(l, e, tied) })
	}
}

// load returns a stored state with the present numbers for its tickets.
func (c *confirmer) load(l system.Local, held places) system.Local {
	if held == 0 {
		return l
	}
	loaded := l.Renumbered(c.numbers.load(held))
	c.requireAllStamps(l.Vars, loaded.Vars)
	return loaded
}

func (c *confirmer) loadMessage(f *form, carried places) system.Message {
	if f.owners == "" {
		return f.Message
	}
	loaded := f.Renumbered(c.numbers.load(carried))
	c.requireAllStamps(f.Body, loaded.Body)
	return loaded
}

// A tie merges two entries of a map whose keys are stamps, and no order stands for that.
func (c *confirmer) requireAllStamps(stored, loaded system.Value) {
	c.stamps = stored.AppendStamps(c.stamps[:0])
	count := len(c.stamps)
	c.stamps = loaded.AppendStamps(c.stamps[:0])
	c.require(len(c.stamps) == count, errTie)
}

// confirmEdge runs a step under the present numbers, with every reading of the clocks.
func (c *confirmer) confirmEdge(from *local, step edge, tied bool) {
	e := &c.effects[step.effect]
	in := &c.inputs[e.input]
	before := c.load(from.Local, in.held)
	message := in.message
	if in.form != 0 {
		message = c.loadMessage(c.formOf(in.situation), in.brought)
	}
	c.want = intern.AppendFlags(c.locals[step.to].AppendKeyUnder(c.want[:0], c.numbers.load(e.kept)), e.gaveUp)
	for _, sent := range e.sends {
		c.want = c.forms.At(sent.form).AppendKeyUnder(c.want, c.numbers.load(sent.tickets))
	}

	otherwise := errReadsClock
	if tied {
		otherwise = errTie
	}
	latest := c.numbers.latest(firstPlaces(len(c.numbers)))
	lowest, highest := message.Stamp, message.Stamp
	if in.vague {
		lowest, highest = c.numbers.latest(in.brought), latest+1
	}
	for message.Stamp = lowest; message.Stamp <= highest; message.Stamp++ {
		clock := max(latest, message.Stamp)
		sentToSelf := c.rerun(c.call(in, before, message, clock), otherwise)
		if sentToSelf && in.step.Kind != model.Request && c.sys.About().Clocked {
			c.rerun(c.call(in, before, message, clock+1), otherwise)
		}
	}
}

// rerun requires that a call does what is wanted, and reports whether the node sent
// anything to itself.
func (c *confirmer) rerun(call system.Call, otherwise obstacle) (sentToSelf bool) {
	r, err := c.stepper.React(call)
	if err != nil {
		c.require(false, otherwise)
		return false
	}
	c.rules.judgeStep(&call, &r)

	after := r.Local
	after.Clock = 0
	c.got = intern.AppendFlags(after.AppendKey(c.got[:0]), r.GaveUp)
	for _, m := range r.Sends {
		if call.Kind != model.Request {
			m.Stamp = 0
		}
		c.got = m.AppendKey(c.got)
	}
	c.require(bytes.Equal(c.got, c.want), otherwise)
	c.require(!r.Entered || r.Local.Phase == model.Critical, errInstant)
	return len(r.ToSelf) > 0
}
