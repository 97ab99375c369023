package pairwise

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/dmxcheck/dmxcheck/model"
)

// mayDeadlock reports whether the views allow a state in which a node waits, though no
// message is in flight and no node has anything left to do.
//
// Pairs lose the fact that the order of tickets has no cycle, without which P1 may seem
// to wait for P2, P2 for P3 and P3 for P1. So each node in turn is taken to be the one
// that waits on the earliest ticket.
func (p *Prover) mayDeadlock() bool {
	if p.tokenNeverRests() {
		return false
	}
	atRest := p.relate(func(_ *pair, k *link) bool { return k.atRest() })
	current := p.currentAtRest()
	for _, earliest := range p.nodes {
		domains := make([]*bitset.BitSet, len(p.nodes))
		for i, n := range p.nodes {
			domains[i] = n.where(func(l *local) bool {
				if l.Obliged() || n == earliest && l.Phase != model.Waiting {
					return false
				}
				return !n.holdings[l.holding].refutesEarliest(earliest.index, current[i])
			})
		}
		p.eachPairOf(earliest, func(one *pair, side int) {
			atRest.set(one, func(_ *pair, k *link) bool {
				rival := k.ends[1-side].asked
				return k.atRest() && (rival == 0 || k.ends[side].asked < rival)
			})
		})
		if p.consistent(atRest, domains) {
			return true
		}
		p.eachPairOf(earliest, func(one *pair, _ int) {
			atRest.set(one, func(_ *pair, k *link) bool { return k.atRest() })
		})
	}
	return false
}

func (p *Prover) eachPairOf(n *node, do func(one *pair, side int)) {
	for _, one := range p.pairs {
		for i, s := range one.sides {
			if s.node == n {
				do(one, i)
			}
		}
	}
}

// currentAtRest reports, for each holder and owner, whether a ticket of the owner's that
// the holder has is always that of a present request, once the channels are empty.
func (p *Prover) currentAtRest() (current [][]bool) {
	for _, holder := range p.nodes {
		owners := make([]bool, len(p.nodes))
		p.eachPairOf(holder, func(one *pair, side int) {
			fresh := true
			for _, v := range one.views {
				stale := v.ends[side].held &^ (v.ends[0].asked | v.ends[1].asked)
				fresh = fresh && (stale == 0 || !v.atRest())
			}
			owners[one.sides[side].partner.index] = fresh || p.omitted == guardStaleAtRest
			// Each of its pairs also sees all of the holder's own tickets.
			owners[holder.index] = owners[holder.index] || fresh
		})
		current = append(current, owners)
	}
	return current
}

// refutesEarliest reports whether a holding has a present request before that of a node.
func (h holding) refutesEarliest(earliest int, current []bool) bool {
	anotherFirst := false
	for i := range len(h.owners) {
		owner := int(h.owners[i])
		switch {
		case !current[owner] && !h.asked.has(i):
		case owner == earliest:
			return anotherFirst
		default:
			anotherFirst = true
		}
	}
	return false
}

// consistent strikes from each node's domain the locals that fit nothing in another's,
// and reports whether some are left for every node. This is known as arc consistency.
func (p *Prover) consistent(r relation, domains []*bitset.BitSet) bool {
	for changed := true; changed; {
		changed = false
		for a := range domains {
			p.meter.check()
			for b, domain := range domains {
				if a == b {
					continue
				}
				before := domain.Count()
				domain.InPlaceIntersection(r.partners(a, b, domains[a]))
				if domain.None() {
					return false
				}
				changed = changed || domain.Count() < before
			}
		}
	}
	return true
}
