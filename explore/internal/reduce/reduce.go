// Package reduce leaves out the states that differ only in when a harmless message arrives.
//
// A unit absorbs a quiet delivery the moment it can, on the assumption that the delivery
// commutes with all that the node might have done first. Each assumption is then proved
// from the cached steps, or banned. docs/architecture.md has the argument.
package reduce

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An ID is the number of something in a catalog, or of a unit.
type ID = intern.ID

// Preserved is what a reduced search can judge. It has every step of every node, so it
// can rule out cycles, though not find them. Of states it preserves what is [Visible].
const Preserved = properties.Holders | properties.Deadlocks | properties.Cycles | properties.States

// covered are the faults that the argument covers: no quiet delivery disables one, and none
// loses or repeats a message to a node that stays up.
var covered = []model.Kind{model.Crash, model.Restart, model.Leave, model.Join, model.FalseAlarm, model.Cancel}

// Applies reports whether the argument covers a system.
func Applies(sys *system.System) bool {
	settings := sys.Settings()
	otherFaults := slices.ContainsFunc(sys.FaultSteps(), func(kind model.Kind) bool {
		return !slices.Contains(covered, kind)
	})
	return settings.Network != model.Causal && !otherFaults && !sys.BoundsDelay() && !sys.Renumbers() &&
		len(properties.Bounds(sys.Protocol())) == 0
}

// Visible has the nodes whose phase, whole state or inbox no absorbed delivery may change.
type Visible struct{ Phases, Locals, Inboxes model.Set }

// Options say how to reduce.
type Options struct {
	Visible Visible
	// Allowance is how many steps the proofs may work out, beyond a multiple of those
	// that the search needs.
	Allowance int
	// Omit is for tests, which show that each clause is needed.
	Omit Clause
}

// A Reduction is a [space.Absorber], and the proofs of what it has assumed.
type Reduction struct{ proofs []*proof }

// New returns a Reduction that has assumed nothing yet.
func New(c *catalog.Catalog, options Options, meter *limits.Meter) *Reduction {
	// Entering disables a cancel, which the proof would not notice.
	cancels := c.Sys.Settings().Faults.Cancels > 0 && options.Omit != KeepCancels
	r, visible := &Reduction{}, options.Visible
	for _, t := range c.Nodes {
		r.proofs = append(r.proofs, &proof{
			catalog: c, node: t, meter: meter, omit: options.Omit, allowance: options.Allowance / len(c.Nodes),
			keepPhase: visible.Phases.Has(t.Node) || cancels,
			keepLocal: visible.Locals.Has(t.Node), keepInbox: visible.Inboxes.Has(t.Node),
		})
	}
	return r
}

// Absorb implements [space.Absorber].
func (r *Reduction) Absorb(node int, origin, local, inbox ID) (ID, ID) {
	for {
		after, rest := r.proofs[node].absorbOne(origin, local, inbox)
		if after == 0 {
			return local, inbox
		}
		local, inbox = after, rest
	}
}

// Prove brings the proofs of one node up to date, while no search runs. Assumptions that
// it cannot afford to examine wait for a later call, unless this is the final one.
func (r *Reduction) Prove(node int, final bool) { r.proofs[node].close(final) }

// Misled returns the units that relied on an assumption that has been banned since the
// last call. Zero stands for the initial state.
func (r *Reduction) Misled() (units []ID) {
	for _, p := range r.proofs {
		units = append(units, p.misled...)
		p.misled = p.misled[:0]
	}
	return units
}

// Kept counts those of some unreduced states in which no delivery could be absorbed.
// It may be called while their search runs.
func (r *Reduction) Kept(sp *space.Space, states [][]ID) int {
	absorbs := make([]bool, len(states))
	for _, p := range r.proofs {
		p.mark(sp, states, absorbs)
	}
	return len(slices.DeleteFunc(absorbs, func(b bool) bool { return b }))
}

// mark notes the states in which the node has a delivery that survives its proof.
func (p *proof) mark(sp *space.Space, states [][]ID, absorbs []bool) {
	p.node.Lock()
	defer p.node.Unlock()
	relies := func(state []ID) bool {
		d := sp.Detail(state[p.node.Index])
		after, _ := p.absorbOne(0, d.Local, d.Inbox)
		return after != 0
	}
	for _, state := range states {
		relies(state)
	}
	p.close(false)
	if !p.affordable() {
		return
	}
	for i, state := range states {
		absorbs[i] = absorbs[i] || relies(state)
	}
}
