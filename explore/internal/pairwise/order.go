package pairwise

import (
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// orderImpliesFIFO reports whether fifo holds if no node overtakes an earlier ticket. A
// prompt then does no more than raise a clock, which the links allow for.
func orderImpliesFIFO(sys *system.System) bool {
	return sys.StampsKeepOrder() && (sys.Settings().NoPrompts || !sys.Protocol().IsPrompter())
}

// mayOvertake reports whether some view has a node inside while the other waits on an
// earlier ticket.
func (p *Prover) mayOvertake() bool {
	inside, waiting := p.inPhase(model.Critical), p.inPhase(model.Waiting)
	overtaking := p.relate(func(*pair, *link) bool { return false })
	for _, one := range p.pairs {
		for side, s := range one.sides {
			overtaking.set(one, func(_ *pair, k *link) bool {
				passed := k.ends[1-side].asked
				return passed != 0 && passed < k.ends[side].asked
			})
			if meet(overtaking.partners(s.index, s.partner.index, inside[s.index]), waiting[s.partner.index]) {
				return true
			}
		}
	}
	return false
}
