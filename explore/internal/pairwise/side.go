package pairwise

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A side is a node as one partner sees it. The partner cannot tell apart two locals
// that differ by steps it does not see, so a side moves between sets of locals, as an
// automaton does once it has been made deterministic.
type side struct {
	*node
	partner *node

	labels intern.Table[label]
	// labelOf has a label's id for each of the node's effects.
	labelOf   []id
	arrivals  []arrival
	arrivalOf map[arrival]id
	// placements caches the inputs by which an arrival can meet a holding.
	placements map[placement][]id
	// classes are found by their locals, and by each set that they are the closure of.
	classes    map[string]*class
	classCount uint
}

func newSide(n, partner *node) *side {
	return &side{node: n, partner: partner, arrivalOf: map[arrival]id{}, placements: map[placement][]id{}}
}

// A class is a set of locals that is closed under the steps that the partner does not see.
type class struct {
	locals *bitset.BitSet
	// member is one of them, for a quick test.
	member uint
	// number counts the classes of a side. By it, a class remembers which others it has
	// been compared with, and which of those it includes.
	number            uint
	compared, smaller bitset.BitSet
	// own are the moves that need no message of the partner's. Those that do are in heard,
	// by the id of the arrival, once they are needed.
	own   []move
	heard map[id][]move
}

func (s *side) includes(c, other *class) bool {
	if !c.locals.Test(other.member) {
		return false
	}
	if !c.compared.Test(other.number) {
		s.spend(len(s.locals) / 256)
		c.compared.Set(other.number)
		c.smaller.SetTo(other.number, c.locals.IsSuperSet(other.locals))
	}
	return c.smaller.Test(other.number)
}

// A move is all the steps from a class that have one label.
type move struct {
	label id
	// targets are the locals that they lead to, until to has been worked out.
	targets []id
	to      *class
}

// An arrival is a message of the partner's, as the link knows it.
type arrival struct {
	kind model.Kind
	form id
	// held and brought are places in the list of the known tickets.
	held, brought places
}

func (s *side) arrival(a arrival) id {
	known, ok := s.arrivalOf[a]
	if !ok {
		known = id(len(s.arrivals))
		s.arrivals = append(s.arrivals, a)
		s.arrivalOf[a] = known
	}
	return known
}

type placement struct{ arrival, holding id }

// moveSet sorts steps by their labels.
type moveSet map[id][]id

func (m moveSet) add(label, to id) { m[label] = append(m[label], to) }

func (m moveSet) list() (moves []move) {
	for _, label := range slices.Sorted(maps.Keys(m)) {
		moves = append(moves, move{label: label, targets: m[label]})
	}
	return moves
}

func keyOf(set *bitset.BitSet) string {
	words := set.Words()
	for len(words) > 0 && words[len(words)-1] == 0 {
		words = words[:len(words)-1]
	}
	key, _ := binary.Append(nil, binary.LittleEndian, words) // fails only for other types
	return string(key)
}

// closure returns the least class that has some locals.
func (s *side) closure(start []id) *class {
	s.spend(stepCost + len(s.locals)/4) // mostly for the memory
	locals := bitset.New(uint(len(s.locals)))
	for _, l := range start {
		locals.Set(uint(l))
	}
	startKey := keyOf(locals)
	if known := s.classes[startKey]; known != nil {
		return known
	}
	seen := moveSet{}
	todo := locals.AppendTo(nil)
	for len(todo) > 0 {
		edges := s.locals[todo[len(todo)-1]].edges
		todo = todo[:len(todo)-1]
		s.spend(len(edges))
		for _, e := range edges {
			switch label := s.labelOf[e.effect]; {
			case label&fromPartner != 0:
			case label != unseen:
				seen.add(label, e.to)
			case !locals.Test(uint(e.to)):
				locals.Set(uint(e.to))
				todo = append(todo, uint(e.to))
			}
		}
	}
	key := keyOf(locals)
	if s.classes[key] == nil {
		s.classes[key] = &class{
			locals: locals, member: uint(start[0]), number: s.classCount, own: seen.list(), heard: map[id][]move{},
		}
		s.classCount++
	}
	s.classes[startKey] = s.classes[key]
	return s.classes[key]
}

// forgetMoves frees all of the classes but their locals, which the views need.
func (s *side) forgetMoves() {
	for _, c := range s.classes {
		*c = class{locals: c.locals}
	}
	s.classes = nil
}

// follow returns the class that a move leads to.
func (s *side) follow(m *move) *class {
	if m.to == nil {
		m.to = s.closure(m.targets)
		m.targets = nil
	}
	return m.to
}

// hear returns the moves by which a class takes in a message. This is where a node
// learns that the message can arrive at those locals.
func (s *side) hear(c *class, a id) []move {
	if known, ok := c.heard[a]; ok {
		return known
	}
	s.spend(stepCost + len(s.locals)/32)
	moves := moveSet{}
	for from := range c.locals.EachSet() {
		for _, in := range s.place(placement{a, s.locals[from].holding}) {
			s.spend(len(s.locals[from].edges))
			e := s.edge(id(from), in)
			s.labelEffects()
			moves.add(s.labelOf[e.effect]&^fromPartner, e.to)
		}
	}
	s.expand()
	s.labelEffects()
	c.heard[a] = moves.list()
	return c.heard[a]
}

// place returns an input for each way in which a message's tickets can fall among those
// of a holding. The link orders them among the pair's, but not among third nodes'.
func (s *side) place(p placement) []id {
	if known, ok := s.placements[p]; ok {
		return known
	}
	a, h := s.arrivals[p.arrival], s.holdings[p.holding]
	ours := h.owners.of(s.index, s.partner.index)
	carried := s.partner.forms.At(a.form).owners
	known := (a.held | a.brought).count()

	// merge has placed the first i tickets of the holding, and the first j known ones.
	var inputs []id
	var merge func(sofar situation, i, j int)
	merge = func(sofar situation, i, j int) {
		next := place(len(sofar.owners))
		if i == len(h.owners) && j == known {
			sofar.asked = h.asked.widen(sofar.held)
			inputs = append(inputs, s.input(sofar))
			return
		}
		if j < known && !a.held.has(j) {
			fresh := sofar
			fresh.owners = sofar.owners.plus(int(carried[sofar.brought.count()]))
			fresh.brought |= next
			merge(fresh, i, j+1)
		}
		if i == len(h.owners) || ours.has(i) && !a.held.has(j) {
			return
		}
		sofar.owners = sofar.owners.plus(int(h.owners[i]))
		sofar.held |= next
		if ours.has(i) {
			if a.brought.has(j) {
				sofar.brought |= next
			}
			j++
		}
		merge(sofar, i+1, j)
	}
	step := system.Step{Kind: a.kind, Node: s.name, Peer: s.partner.name}
	merge(situation{step: step, form: a.form, token: h.token}, 0, 0)
	s.placements[p] = inputs
	return inputs
}
