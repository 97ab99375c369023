package engine

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// A proof shows, for one node, that each quiet delivery that the search relies on
// commutes with all that the node might do before it.
type proof struct {
	*site
	meter *Meter
	omit  clause

	claims []claim // by step
	// open has at least the steps whose claims stand.
	open []id
	// invented is the part of the site's work that only the proof has needed.
	invented, allowance int
	// misled are the units that relied on a step that has since been banned.
	misled []id

	// For keep.
	queue []id
	visit int
}

// A claim says that a quiet delivery t at a state a may be taken first.
type claim struct {
	made, banned bool
	// examined is how many of the steps from δ(a, t) it has been checked against.
	examined int
	// users are the units that rely on it; 0 stands for the initial state.
	users []id
	// supports are the claims that fail if this one does.
	supports []id
	visit    int
}

// A clause is a part of the proof. Tests leave each out, to show that it is needed.
type clause uint8

const (
	sameSends clause = iota + 1
	staysQuiet
	sameEnd
	widenTaken
	takeClaimed
	followClaims
	spreadBans
	failUnexamined
	sameFailure
	sameTimers
	anyOrder
	exitFirst
)

func (p *proof) needs(c clause) bool { return p.omit != c }

func (p *proof) claim(t id) *claim {
	if int(t) >= len(p.claims) {
		p.claims = append(p.claims, make([]claim, len(p.steps)-len(p.claims))...)
	}
	return &p.claims[t]
}

func (p *proof) makeClaim(t id) *claim {
	c := p.claim(t)
	if !c.made {
		c.made = true
		p.open = append(p.open, t)
		if p.needs(takeClaimed) {
			p.take(t)
		}
	}
	return c
}

// quiet reports whether a step is a delivery that sends nothing and leaves the timers alone.
func (p *proof) quiet(t id) bool {
	st := &p.steps[t]
	return st.silent && (slices.Equal(p.locals[st.from].Timers, p.locals[st.to].Timers) || !p.needs(sameTimers))
}

// rely reports whether a delivery may be absorbed, and notes who depends on that.
func (p *proof) rely(t, user id) bool {
	if !p.quiet(t) || p.claim(t).banned {
		return false
	}
	c := p.makeClaim(t)
	if len(c.users) == 0 || c.users[len(c.users)-1] != user {
		c.users = append(c.users, user)
	}
	return true
}

// affordable bounds a closure, which can be endless: steps that cannot really
// happen lead to states that breed more of them.
func (p *proof) affordable() bool {
	return p.invented <= 4*(p.work-p.invented)+p.allowance
}

// A consequence is what a claim needs in turn, given a step e that comes first.
type consequence struct{ claim, first, then id }

// close examines claims until all are proved or banned. It works in waves, each on
// what was known when it began, so that the order of claims makes no difference.
// Claims that it cannot afford wait for a later call, unless this is the final one.
func (p *proof) close(final bool) {
	var needed []consequence
	for pending := p.pending(); len(pending) > 0; pending = p.pending() {
		p.meter.Require(0)
		if !p.affordable() {
			if final && p.needs(failUnexamined) {
				p.ban(pending)
			}
			return
		}
		var failed []id
		needed = needed[:0]
		work := p.work
		for _, t := range pending {
			if more, ok := p.examine(t, needed); ok {
				needed = more
			} else {
				failed = append(failed, t)
			}
		}
		p.invented += p.work - work
		p.ban(failed)
		p.ban(p.follow(needed))
	}
}

// follow draws consequences, and returns the claims that turn out to need a banned one.
func (p *proof) follow(needed []consequence) (failed []id) {
	for _, n := range needed {
		if p.claims[n.claim].banned {
			continue
		}
		if p.needs(widenTaken) {
			p.take(n.first)
		}
		if n.then == 0 || !p.needs(followClaims) {
			continue
		}
		then := p.makeClaim(n.then)
		if then.supports = append(then.supports, n.claim); then.banned && p.needs(spreadBans) {
			failed = append(failed, n.claim)
		}
	}
	return failed
}

// pending lists the claims that have steps to be checked against. It withdraws
// those that only banned ones needed, which are what an endless closure is made of.
func (p *proof) pending() (pending []id) {
	for _, t := range p.open {
		if c := &p.claims[t]; c.made && !c.banned && c.examined < len(p.locals[p.steps[t].to].taken) && p.keep(t) {
			pending = append(pending, t)
		}
	}
	p.open = slices.DeleteFunc(p.open, func(t id) bool { return !p.claims[t].made || p.claims[t].banned })
	return pending
}

// keep reports whether the search relies on a claim, or on one that it supports.
func (p *proof) keep(t id) bool {
	p.visit++
	p.queue = append(p.queue[:0], t)
	for i := 0; i < len(p.queue); i++ {
		c := &p.claims[p.queue[i]]
		if len(c.users) > 0 {
			return true
		}
		for _, s := range c.supports {
			if supported := &p.claims[s]; supported.visit != p.visit && !supported.banned {
				supported.visit = p.visit
				p.queue = append(p.queue, s)
			}
		}
	}
	for _, unwanted := range p.queue {
		p.claims[unwanted] = claim{}
	}
	return false
}

// examine checks t against the steps that have come to be known after it.
func (p *proof) examine(t id, needed []consequence) (_ []consequence, ok bool) {
	delivery := p.steps[t]
	a, taken := delivery.from, p.locals[delivery.to].taken
	effects := p.effects.Items
	for _, known := range taken[p.claims[t].examined:] {
		after := p.steps[known]
		if !p.couldPrecede(&effects[after.effect], &effects[delivery.effect], a) {
			continue
		}
		n := consequence{claim: t, first: p.step(a, after.input)}
		first := p.steps[n.first]
		if p.needs(sameFailure) && (effects[first.effect].fails || effects[after.effect].fails) {
			return nil, false
		}
		if p.needs(sameSends) && effects[first.effect].posts != effects[after.effect].posts {
			return nil, false
		}
		end := first.to
		if p.locals[end].Phase != model.Down { // or else the message vanishes
			n.then = p.step(first.to, delivery.input)
			if end = p.steps[n.then].to; p.needs(staysQuiet) && !p.quiet(n.then) {
				return nil, false
			}
		}
		if p.needs(sameEnd) && end != after.to {
			return nil, false
		}
		needed = append(needed, n)
	}
	p.claims[t].examined = len(taken)
	return needed, true
}

// couldPrecede reports whether e, possible after the delivery t at a, may also
// have been possible before it.
func (p *proof) couldPrecede(e, t *effect, a id) bool {
	if e.kind == model.Exit {
		return p.locals[a].Phase == model.Critical && p.needs(exitFirst)
	}
	return e.sender != t.sender || !p.sys.KeepsOrder() && p.needs(anyOrder)
}

func (p *proof) ban(failed []id) {
	for i := 0; i < len(failed); i++ {
		if c := &p.claims[failed[i]]; !c.banned {
			if p.needs(spreadBans) {
				failed = append(failed, c.supports...)
			}
			p.misled = append(p.misled, c.users...)
			*c = claim{made: true, banned: true}
		}
	}
}
