package pairwise

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/dmxcheck/dmxcheck/model"
)

// A relation says which locals of two nodes go together in some chosen views. It is
// indexed by the one node and then by the other.
type relation [][][]product

// A product pairs each local in mine with each in theirs.
type product struct{ mine, theirs *bitset.BitSet }

// relate returns the relation of the views whose links pass a test.
func (p *Prover) relate(chosen func(*pair, *link) bool) relation {
	r := make(relation, len(p.nodes))
	for a := range r {
		r[a] = make([][]product, len(p.nodes))
	}
	for _, pair := range p.pairs {
		r.set(pair, chosen)
	}
	return r
}

// set replaces one pair's part of the relation.
func (r relation) set(p *pair, chosen func(*pair, *link) bool) {
	p.meter.check()
	for i, s := range p.sides {
		var products []product
		theirs := map[*class]*bitset.BitSet{}
		added := map[[2]*class]bool{}
		for _, v := range p.views {
			if added[v.classes] || !chosen(p, v.link) {
				continue
			}
			added[v.classes] = true
			mine := v.classes[i]
			if theirs[mine] == nil {
				theirs[mine] = &bitset.BitSet{}
				products = append(products, product{mine.locals, theirs[mine]})
			}
			theirs[mine].InPlaceUnion(v.classes[1-i].locals)
		}
		r[s.index][s.partner.index] = products
	}
}

// partners returns the locals of b that go with any of some locals of a.
func (r relation) partners(a, b int, these *bitset.BitSet) *bitset.BitSet {
	those := &bitset.BitSet{}
	for _, p := range r[a][b] {
		if meet(p.mine, these) {
			those.InPlaceUnion(p.theirs)
		}
	}
	return those
}

func meet(a, b *bitset.BitSet) bool { return a.IntersectionCardinality(b) > 0 }

// where returns the locals that pass a test.
func (n *node) where(passes func(*local) bool) *bitset.BitSet {
	set := bitset.New(uint(len(n.locals)))
	for i := range n.locals {
		set.SetTo(uint(i), passes(&n.locals[i]))
	}
	return set
}

// inPhase returns, for each node, its locals that are in a phase.
func (p *Prover) inPhase(phase model.Phase) (sets []*bitset.BitSet) {
	for _, n := range p.nodes {
		sets = append(sets, n.where(func(l *local) bool { return l.Phase == phase }))
	}
	return sets
}
