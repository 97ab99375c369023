package pairwise

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/dmxcheck/dmxcheck/model"
)

// mayCrowd reports whether the views let an exclusive holder be inside with another
// node. Any violation of mutex has two such nodes, however many permits there are.
func (p *Prover) mayCrowd() bool {
	all := p.relate(func(*pair, *link) bool { return true })
	inside := p.inPhase(model.Critical)
	for a, n := range p.nodes {
		exclusive := n.where(func(l *local) bool { return l.Phase == model.Critical && !l.Shared })
		// Without shared requests, b with a is the same question as a with b.
		first := a + 1
		if p.sys.About().Shared {
			first = 0
		}
		for b := first; b < len(p.nodes); b++ {
			if b != a && p.mayMeet(all, a, b, exclusive, inside[b]) {
				return true
			}
		}
	}
	return false
}

// mayMeet reports whether one of some locals of a fits one of some of b's, with every
// third node in a state that fits both. That is how a shared voter keeps two apart.
func (p *Prover) mayMeet(all relation, a, b int, mine, theirs *bitset.BitSet) bool {
	mine = mine.Intersection(all.partners(b, a, theirs))
	// What a local allows through a node depends only on which products it is in.
	allowed := map[string]*bitset.BitSet{}
	var key []byte
	for l := range mine.EachSet() {
		p.meter.check()
		rivals := theirs.Clone()
		for third := 0; third < len(p.nodes) && rivals.Any(); third++ {
			if third == a {
				continue
			}
			key = appendNumbers(key[:0], uint32(third))
			for i, product := range all[a][third] {
				if product.mine.Test(l) {
					key = appendNumbers(key, uint32(i))
				}
			}
			if allowed[string(key)] == nil {
				fitting := all.partners(a, third, bitset.New(l).Set(l))
				if third != b {
					fitting = all.partners(third, b, fitting)
				}
				allowed[string(key)] = fitting
			}
			rivals.InPlaceIntersection(allowed[string(key)])
		}
		if rivals.Any() {
			return true
		}
	}
	return false
}
