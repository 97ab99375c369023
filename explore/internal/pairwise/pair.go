package pairwise

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A pair is two nodes, and their views.
type pair struct {
	sides [2]*side
	links intern.Table[*link]
	// nextLinks caches what a move does to a link.
	nextLinks map[transition][]id

	views []view
	// stepsSeen is how many steps the two nodes had when the views were found, or -1.
	stepsSeen int64
	key       []byte
}

// A view stands for all the states of a pair that have a link, one local from the first
// class and one from the second. Third nodes move the two independently, which is why
// the states with one link come in a few such products.
type view struct {
	link    id
	classes [2]*class
}

// A transition is a move of one of the two nodes, from a link.
type transition struct {
	link, label id
	node        int32
	// message is the place in its inbox of the message that the move consumes, or none.
	message int32
}

const noMessage = -1

func newPair(a, b *node) *pair {
	return &pair{
		sides: [2]*side{
			{node: a, partner: b, placements: map[placement][]id{}},
			{node: b, partner: a, placements: map[placement][]id{}},
		},
		nextLinks: map[transition][]id{},
		stepsSeen: -1,
	}
}

func (p *pair) steps() int64    { return p.sides[0].steps + p.sides[1].steps }
func (p *pair) outdated() bool  { return p.stepsSeen != p.steps() }
func (p *pair) link(i id) *link { return *p.links.At(i) }

// update finds the views afresh, if the nodes have steps that they do not reflect.
func (p *pair) update() {
	p.sides[0].meter.check()
	if !p.outdated() {
		return
	}
	start := view{link: p.startLink()}
	for i, s := range p.sides {
		s.expand()
		s.labelEffects()
		s.classes = map[string]*class{}
		start.classes[i] = s.closure(bitset.New(1).Set(0))
	}

	// Depth first, a channel that grows without end soon reaches its limit.
	views := []view{start}
	known := map[view]bool{start: true}
	for todo := []view{start}; len(todo) > 0; {
		from := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		p.successors(from, func(to view) {
			if !known[to] {
				known[to] = true
				views = append(views, to)
				todo = append(todo, to)
			}
		})
	}
	p.views = views
	p.stepsSeen = p.steps()
	for _, s := range p.sides {
		for _, c := range s.classes {
			c.own, c.heard = nil, nil
		}
		s.classes = nil
	}
}

func (p *pair) startLink() id {
	sys := p.sides[0].sys
	k := &link{unused: sys.Faults()}
	for i, s := range p.sides {
		for _, m := range sys.Initial(s.name).Sends {
			if m.To == s.partner.name {
				k.ends[1-i].inbox = append(k.ends[1-i].inbox, s.pack(m, "", nil))
			}
		}
	}
	return p.intern(k)
}

func (p *pair) intern(k *link) id {
	k.normalise(p.sides[0].sys.KeepsOrder())
	p.key = k.appendKey(p.key[:0])
	if known := p.links.Find(p.key); known != 0 {
		return known
	}
	return p.links.Add(p.key, k)
}

func (p *pair) successors(from view, visit func(view)) {
	k := p.link(from.link)
	for node, s := range p.sides {
		take := func(moves []move, message int) {
			for i := range moves {
				s.spend(viewCost / 8)
				for _, next := range p.after(transition{from.link, moves[i].label, int32(node), int32(message)}) {
					to := view{next, from.classes}
					to.classes[node] = s.follow(&moves[i])
					visit(to)
				}
			}
		}
		take(from.classes[node].own, noMessage)

		self := &k.ends[node]
		deliverable := self.inbox
		if s.sys.KeepsOrder() {
			deliverable = deliverable[:min(len(deliverable), 1)]
		}
		for i, m := range deliverable {
			known := self.held | m.tickets
			a := arrival{form: m.form, held: self.held.narrow(known), brought: m.tickets.narrow(known)}
			var room [3]model.Kind
			for _, kind := range s.sys.Fates(room[:0], s.partner.forms.At(m.form).Message) {
				if _, affordable := s.sys.Spend(k.unused, kind); affordable {
					a.step = system.Step{Kind: kind, Node: s.name, Peer: s.partner.name}
					take(s.hear(from.classes[node], a), i)
				}
			}
		}
	}
}

// after returns the links that a transition leads to: several if it makes a ticket, and
// none if it is a fault that has been used up.
func (p *pair) after(t transition) []id {
	next, ok := p.nextLinks[t]
	if !ok {
		p.sides[t.node].spend(viewCost)
		next = p.workOut(t)
		p.nextLinks[t] = next
	}
	return next
}

func (p *pair) workOut(t transition) (next []id) {
	node := int(t.node)
	step := p.sides[node].labels.At(t.label)
	k := p.link(t.link).clone()
	unused, affordable := p.sides[node].sys.Spend(k.unused, step.fault)
	if !affordable {
		return nil
	}
	k.unused = unused

	self := &k.ends[node]
	if step.newTicket {
		// It is later than all that the node has heard of. Beyond that any place is
		// allowed, which covers whatever third nodes and prompts have done to the clock.
		for at := self.heard; at <= k.tickets; at++ {
			grown := k.clone()
			grown.insertTicket(node, at)
			grown.apply(node, step, grown.ends[node].held|place(at))
			next = append(next, p.intern(grown))
		}
		return next
	}

	known := self.held
	if i := int(t.message); i != noMessage {
		known |= self.inbox[i].tickets
		if step.fault != model.Drop {
			self.heard = max(self.heard, known.end())
		}
		if step.fault != model.Duplicate {
			self.inbox = slices.Delete(self.inbox, i, i+1)
		}
	}
	k.apply(node, step, known)
	return []id{p.intern(k)}
}
