package engine

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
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
func (r *reduction) absorb(s *site, origin, localID, inboxID id) (id, id) {
	for {
		after, rest, ok := r.proofs[s.slot].absorbable(origin, localID, inboxID)
		if !ok {
			return localID, inboxID
		}
		localID, inboxID = after, rest
	}
}

// absorbable relies on the first delivery that it may, and returns what that leaves.
func (p *proof) absorbable(origin, localID, inboxID id) (after, rest id, ok bool) {
	for _, h := range p.heads(inboxID) {
		if t := p.step(localID, p.messages.At(h.message).fates[0]); p.rely(t, origin) {
			return p.steps[t].to, h.rest, true
		}
	}
	return 0, 0, false
}

// reduce searches a reduced space until no step that it relies on is banned. If
// that takes long it asks, once, whether to go on.
func (c *crew) reduce(worthwhile func() bool) {
	c.start()
	proved, asked := int64(0), false
	for c.running() {
		more, states := c.layer(), c.states.Load()
		trial := more && !asked && (states > trialStates || c.in.unitsInUse.Load() > trialUnits)
		asked = asked || trial
		// Proving as the search goes keeps it from building much on a bad step.
		if !more || trial || states > 2*proved {
			if proved = states; !c.reprove(!more) && !more {
				return
			}
		}
		if trial && c.running() && !worthwhile() {
			c.stop(errOvertaken)
		}
	}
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
