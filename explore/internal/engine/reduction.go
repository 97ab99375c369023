package engine

import (
	"errors"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/properties"
)

// A reduction lets a unit absorb a quiet delivery the moment it can, so that the
// states in which it is pending never come about. It relies on each such step
// until its proof fails, and then has the states that did so expanded again.
// docs/architecture.md has the argument.
type reduction struct {
	proofs []*proof // by slot
}

// Reducible reports whether the reduction's argument covers a system.
func Reducible(sys *system.System) bool {
	settings := sys.Settings()
	return settings.Network != model.Causal && !sys.Renumbers() && len(properties.Bounds(sys.Protocol())) == 0 &&
		settings.Faults.Drops+settings.Faults.Duplicates == 0
}

func (e *Engine) newReduction(allowance int) *reduction {
	r := &reduction{}
	for _, s := range e.sites {
		r.proofs = append(r.proofs, &proof{site: s, meter: e.meter, omit: e.omit, allowance: allowance / len(e.sites)})
	}
	return r
}

// absorb delivers what may be delivered at once. The origin is the unit whose
// move or change will remember the result.
func (r *reduction) absorb(s *site, origin, localID, inboxID id) (settled, rest id) {
	p := r.proofs[s.slot]
	for absorbed := true; absorbed; {
		absorbed = false
		for _, h := range s.heads(inboxID) {
			t := s.step(localID, s.messages.at(h.message).fates[0])
			if absorbed = p.rely(t, origin); absorbed {
				localID, inboxID = s.steps[t].to, h.rest
				break
			}
		}
	}
	return localID, inboxID
}

// reduce searches a reduced space until no step that it relies on is banned. If
// that takes long it asks, once, whether to go on.
func (c *crew) reduce(worthwhile func() bool) {
	c.start()
	proved := int64(0)
	for c.running() {
		more, states := c.layer(), c.states.Load()
		trial := more && proved <= trialStates && states > trialStates
		// Proving as the search goes keeps it from building much on a bad step.
		if !more || trial || states > 2*proved {
			if proved = states; !c.reprove(!more) && !more {
				return
			}
		}
		if trial && c.running() && !worthwhile() {
			c.stop(ErrUnprofitable)
		}
	}
}

// A reduced state costs several times what a swept one does: there are no sleep
// sets and no forgetting. So after trialStates, a sweep of as many shows what share
// of them the reduction would leave out, and one in leastGain at most may remain.
const (
	trialStates = 400_000
	leastGain   = 7
	sampleEvery = 32
)

// ErrUnprofitable stops a reduced search that leaves out too few states.
var ErrUnprofitable = errors.New("the reduction does not pay")

func (e *Engine) profits(r *reduction) bool {
	if e.sys.Unbounded() {
		return true // nothing could be forgotten in any case
	}
	sampled, kept := 0, 0
	s := e.newSearch(e.full, Query{Budget: trialStates})
	s.sample = func(state []id) {
		sampled++
		for slot, p := range r.proofs {
			if p.absorbs(&e.full.details.Items[state[slot]]) {
				return
			}
		}
		kept++
	}
	return !s.by((*crew).sweep, false).Complete && sampled >= leastGain*kept
}

// absorbs reports whether a unit has a delivery whose claim stands.
func (p *proof) absorbs(d *detail) bool {
	return slices.ContainsFunc(p.heads(d.inbox), func(h head) bool {
		c := p.claim(p.step(d.local, p.messages.at(h.message).fates[0]))
		return c.made && !c.banned
	})
}

// reprove brings the proofs up to date, and expands again the states that relied
// on a step that is now banned. It reports whether any did.
func (c *crew) reprove(final bool) bool {
	sp, proofs := c.in, c.in.reduction.proofs
	if !c.running() {
		return false
	}
	members := c.members[:min(len(c.members), len(proofs))]
	together(members, func(w *worker) {
		for slot := slices.Index(members, w); slot < len(proofs); slot += len(members) {
			proofs[slot].close(final)
		}
	})
	var stale []bool
	for _, p := range proofs {
		for _, u := range p.misled {
			if stale == nil {
				stale = make([]bool, sp.unitsInUse.Load())
			}
			if !stale[u] {
				stale[u] = true
				sp.forget(u)
			}
		}
		p.misled = p.misled[:0]
	}
	if stale == nil {
		return false
	}
	for _, w := range c.members {
		clear(w.detours)
		clear(w.returns)
	}
	c.start()
	// A node that comes back sends to itself, which changes a unit that is in no state.
	affected := func(u id) bool { return stale[u] || c.comebacks && sp.details.Items[u].returns != 0 }
	nodes := len(sp.sites)
	c.each(int(c.expanded)-1, func(w *worker, first, end id) {
		for number := first + 1; number <= end; number++ {
			if state := c.set.state(number); state[0] != 0 && slices.ContainsFunc(state[:nodes], affected) {
				w.expand(number)
			}
		}
	})
	return true
}

// forget drops what is known about where a unit leads.
func (sp *space) forget(u id) {
	at := &sp.units.Items[u]
	at.moves.Store(0)
	clear(at.changes[:])
	for i := range at.more {
		if more := at.more[i].Load(); more != 0 {
			sp.forget(more)
		}
	}
}
