package reduce

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/model"
)

// A proof shows, for one node, that each quiet delivery that the search relies on
// commutes with all that the node might do before it.
type proof struct {
	catalog *catalog.Catalog
	node    *catalog.NodeTable
	meter   *limits.Meter
	omit    Clause
	// These say what a quiet delivery must leave as it is.
	keepPhase, keepLocal, keepInbox bool

	assumptions []assumption // by step
	// open has at least the steps whose assumptions stand.
	open []ID
	// invented is the part of the node's work that only the proof has needed.
	invented, allowance int
	// misled are the units that relied on a step that has since been banned.
	misled []ID

	// queue and visit serve isNeeded.
	queue []ID
	visit int
}

// An assumption says that a quiet delivery may be taken before all else at its node.
type assumption struct {
	made, banned bool
	// examined is how many of the steps that can follow it it has been checked against.
	examined int
	// users are the units that rely on it; 0 stands for the initial state.
	users []ID
	// supports are the assumptions that fail if this one does.
	supports []ID
	visit    int
}

// A Clause is a part of the proof. Below, t is the delivery and e is a step that can follow it.
type Clause uint8

// The clauses.
const (
	SameSends         Clause = iota + 1 // e sends the same before t as after it
	StaysQuiet                          // t is still quiet after e
	SameEnd                             // both orders end in the same state
	WidenPossible                       // e counts as possible before t
	AssumedIsPossible                   // t counts as possible
	AssumeAfter                         // t is assumed after e as well
	SpreadBans                          // an assumption fails with one that it needs
	FailUnexamined                      // an assumption that was not examined fails
	SameFailure                         // e fails in neither order
	SameTimers                          // t leaves the timers alone
	AnyOrder                            // e may overtake t if the network keeps no order
	ExitFirst                           // an exit may come before t
	StaysActive                         // t does not make its node idle
	SameInstant                         // e enters and steps down in both orders or in neither
	SameClocks                          // e starts the same timers afresh in both orders
	KeepCancels                         // t does not enter if the request may be cancelled
)

func (p *proof) needs(c Clause) bool { return p.omit != c }

func (p *proof) assumption(t ID) *assumption {
	if int(t) >= len(p.assumptions) {
		p.assumptions = append(p.assumptions, make([]assumption, p.node.Steps()+1-len(p.assumptions))...)
	}
	return &p.assumptions[t]
}

func (p *proof) assume(t ID) *assumption {
	a := p.assumption(t)
	if !a.made {
		a.made = true
		p.open = append(p.open, t)
		if p.needs(AssumedIsPossible) {
			p.node.MarkPossible(t)
		}
	}
	return a
}

// quiet reports whether a step is a delivery that sends nothing, leaves the timers alone,
// does not end a wait or a hold but by entering, and changes nothing that is visible.
func (p *proof) quiet(t ID) bool {
	step := p.node.Step(t)
	if !step.Silent || p.keepInbox || p.keepLocal && step.From != step.To {
		return false
	}
	before, after := p.node.Local(step.From), p.node.Local(step.To)
	if before.Phase != after.Phase && (p.keepPhase || after.Phase == model.Idle && p.needs(StaysActive)) {
		return false
	}
	return slices.Equal(before.Timers, after.Timers) && p.effectOf(step).ClockChange == 0 || !p.needs(SameTimers)
}

// absorbOne relies on the first delivery that it may, and returns what that leaves, or zeros.
func (p *proof) absorbOne(origin, local, inbox ID) (after, rest ID) {
	for _, head := range p.node.Heads(inbox) {
		t := p.node.StepBy(local, p.catalog.Message(head.Message).Fates[0])
		if p.rely(t, origin) {
			return p.node.Step(t).To, head.Rest
		}
	}
	return 0, 0
}

// rely reports whether a delivery may be absorbed, and notes who depends on that.
func (p *proof) rely(t, user ID) bool {
	if !p.quiet(t) || p.assumption(t).banned {
		return false
	}
	a := p.assume(t)
	if len(a.users) == 0 || a.users[len(a.users)-1] != user {
		a.users = append(a.users, user)
	}
	return true
}

// affordable bounds a closure, which can be endless: steps that cannot really
// happen lead to states that breed more of them.
func (p *proof) affordable() bool {
	return p.invented <= 4*(p.node.Work()-p.invented)+p.allowance
}

// A consequence is what an assumption needs in turn: that a step is possible first, and
// that the delivery may be assumed then.
type consequence struct{ of, first, then ID }

// close examines assumptions until all are proved or banned. It works in waves, each on
// what was known when it began, so that their order makes no difference.
func (p *proof) close(final bool) {
	var needed []consequence
	for pending := p.pending(); len(pending) > 0; pending = p.pending() {
		p.meter.Require(0)
		if !p.affordable() {
			if final && p.needs(FailUnexamined) {
				p.ban(pending)
			}
			return
		}
		var failed []ID
		needed = needed[:0]
		work := p.node.Work()
		for _, t := range pending {
			if more, ok := p.examine(t, needed); ok {
				needed = more
			} else {
				failed = append(failed, t)
			}
		}
		p.invented += p.node.Work() - work
		p.ban(failed)
		p.ban(p.follow(needed))
	}
}

// follow draws consequences, and returns the assumptions that turn out to need a banned one.
func (p *proof) follow(needed []consequence) (failed []ID) {
	for _, n := range needed {
		if p.assumptions[n.of].banned {
			continue
		}
		if p.needs(WidenPossible) {
			p.node.MarkPossible(n.first)
		}
		if n.then == 0 || !p.needs(AssumeAfter) {
			continue
		}
		then := p.assume(n.then)
		then.supports = append(then.supports, n.of)
		if then.banned && p.needs(SpreadBans) {
			failed = append(failed, n.of)
		}
	}
	return failed
}

// following lists the steps that are known to be possible after one.
func (p *proof) following(t ID) []ID { return p.node.Local(p.node.Step(t).To).Possible }

// pending lists the assumptions that have steps to be checked against. It withdraws
// those that only banned ones needed, which are what an endless closure is made of.
func (p *proof) pending() (pending []ID) {
	for _, t := range p.open {
		a := &p.assumptions[t]
		if a.made && !a.banned && a.examined < len(p.following(t)) && p.isNeeded(t) {
			pending = append(pending, t)
		}
	}
	p.open = slices.DeleteFunc(p.open, func(t ID) bool { return !p.assumptions[t].made || p.assumptions[t].banned })
	return pending
}

// isNeeded reports whether the search relies on an assumption, or on one that it
// supports. If not, it withdraws them all.
func (p *proof) isNeeded(t ID) bool {
	p.visit++
	p.queue = append(p.queue[:0], t)
	for i := 0; i < len(p.queue); i++ {
		a := &p.assumptions[p.queue[i]]
		if len(a.users) > 0 {
			return true
		}
		for _, s := range a.supports {
			if supported := &p.assumptions[s]; supported.visit != p.visit && !supported.banned {
				supported.visit = p.visit
				p.queue = append(p.queue, s)
			}
		}
	}
	for _, unwanted := range p.queue {
		p.assumptions[unwanted] = assumption{}
	}
	return false
}

// examine checks t against the steps that have come to be known after it.
func (p *proof) examine(t ID, needed []consequence) (_ []consequence, ok bool) {
	delivery, following := p.node.Step(t), p.following(t)
	for _, id := range following[p.assumptions[t].examined:] {
		e := p.node.Step(id)
		if !p.couldPrecede(e, delivery) {
			continue
		}
		first, then, ok := p.swap(delivery, e)
		if !ok {
			return nil, false
		}
		needed = append(needed, consequence{t, first, then})
	}
	p.assumptions[t].examined = len(following)
	return needed, true
}

// swap takes e and then t, and reports whether that comes to the same as t and then e.
// If e takes the node down, the message vanishes, and there is no second step.
func (p *proof) swap(t, e catalog.LocalStep) (first, then ID, ok bool) {
	first = p.node.StepBy(t.From, e.Input)
	end := p.node.Step(first).To
	early, late := p.effectOf(p.node.Step(first)), p.effectOf(e)
	switch {
	case p.needs(SameFailure) && (early.Flags|late.Flags)&catalog.Fails != 0,
		p.needs(SameSends) && early.Posts != late.Posts,
		p.needs(SameClocks) && early.ClockChange != late.ClockChange,
		p.needs(SameInstant) && (early.Flags^late.Flags)&catalog.Instant != 0:
		return 0, 0, false
	}
	if p.node.Local(end).Phase != model.Down {
		then = p.node.StepBy(end, t.Input)
		end = p.node.Step(then).To
		if p.needs(StaysQuiet) && !p.quiet(then) {
			return 0, 0, false
		}
	}
	return first, then, end == e.To || !p.needs(SameEnd)
}

func (p *proof) effectOf(step catalog.LocalStep) *catalog.Effect {
	return &p.catalog.Effects()[step.Effect]
}

// couldPrecede reports whether e, which is possible after t, may also have been before it.
func (p *proof) couldPrecede(e, t catalog.LocalStep) bool {
	if p.effectOf(e).Kind == model.Exit {
		return p.node.Local(t.From).Phase == model.Critical && p.needs(ExitFirst)
	}
	return p.effectOf(e).Sender != p.effectOf(t).Sender || !p.catalog.Sys.KeepsOrder() && p.needs(AnyOrder)
}

func (p *proof) ban(failed []ID) {
	for i := 0; i < len(failed); i++ {
		a := &p.assumptions[failed[i]]
		if a.banned {
			continue
		}
		if p.needs(SpreadBans) {
			failed = append(failed, a.supports...)
		}
		p.misled = append(p.misled, a.users...)
		*a = assumption{made: true, banned: true}
	}
}
