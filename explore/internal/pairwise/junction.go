package pairwise

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A junction is a link, with the ways that lead on from it. Those do not depend on the
// nodes' states, so they are worked out once.
type junction struct {
	*link
	choices []choice
	// blocksKnown is how many blocks the pair had when the choices were listed.
	blocksKnown int
	// reached has the classes of each view with this link.
	reached [][2]*class
}

// A choice is a node that moves, and the message that it consumes, if any.
type choice struct {
	// from is the junction's link, or that with a gap unfolded.
	from *link
	node int
	// message is a place in the node's inbox, or noMessage.
	message int
	arrival id
	results []result
}

const noMessage = -1

// A result is where a choice leads if the node's step has a certain label.
type result struct {
	label id
	next  []*junction
}

// intern brings a link to its simplest form, and returns its junction.
func (p *pair) intern(k *link) *junction {
	k.sortInboxes(p.sys.KeepsOrder())
	if p.summarising {
		p.fold(k)
	}
	k.dropUnusedTickets()
	p.key = k.appendKey(p.key[:0])
	j := p.links[string(p.key)]
	if j == nil {
		j = &junction{link: k}
		p.links[string(p.key)] = j
	}
	return j
}

func (p *pair) choices(j *junction) []choice {
	if j.choices != nil && j.blocksKnown == len(p.blocks) {
		return j.choices
	}
	var choices []choice
	for node, e := range j.ends {
		choices = append(choices, choice{from: j.link, node: node, message: noMessage})
		for i, m := range e.inbox {
			switch {
			case p.sys.KeepsOrder() && !headsLane(e.inbox, i):
			case m.isGap():
				for _, unfolded := range p.unfold(j.link, node, i) {
					choices = p.appendFates(choices, unfolded, node, i)
				}
			default:
				choices = p.appendFates(choices, j.link, node, i)
			}
		}
	}
	j.choices, j.blocksKnown = choices, len(p.blocks)
	return choices
}

// appendFates appends a choice for each thing that can become of a message.
func (p *pair) appendFates(choices []choice, k *link, node, message int) []choice {
	s := p.sides[node]
	held, m := k.ends[node].held, k.ends[node].inbox[message]
	known := held | m.tickets
	for _, kind := range p.sys.Fates(nil, s.partner.forms.At(m.form).Message) {
		if _, affordable := p.sys.Spend(k.unused, kind); affordable {
			a := arrival{kind: kind, form: m.form, held: held.narrow(known), brought: m.tickets.narrow(known)}
			choices = append(choices, choice{from: k, node: node, message: message, arrival: s.arrival(a)})
		}
	}
	return choices
}

// after returns the junctions that a choice leads to by a step with a label.
func (p *pair) after(c *choice, label id) (next []*junction) {
	for _, known := range c.results {
		if known.label == label {
			return known.next
		}
	}
	s := p.sides[c.node]
	for _, k := range c.take(p.sys, s.labels.At(label)) {
		s.spend(linkCost)
		if p.token == nil || p.tokensIn(k) <= 1 {
			next = append(next, p.intern(k))
		}
	}
	c.results = append(c.results, result{label, next})
	return next
}

// take returns several links if the step makes a ticket, and none if it is a fault that
// has been used up.
func (c *choice) take(sys *system.System, step *label) (next []*link) {
	k := c.from.clone()
	unused, affordable := sys.Spend(k.unused, step.fault)
	if !affordable {
		return nil
	}
	k.unused = unused

	self := &k.ends[c.node]
	if step.newTicket {
		// It is later than all that the node has heard of. Beyond that any place is
		// allowed, which covers whatever third nodes and prompts have done to the clock.
		for at := self.heard; at <= k.tickets; at++ {
			grown := k.clone()
			grown.insertTicket(c.node, at)
			grown.apply(c.node, step, grown.ends[c.node].held|place(at))
			next = append(next, grown)
		}
		return next
	}

	known := self.held
	if c.message != noMessage {
		known |= self.inbox[c.message].tickets
		if step.fault != model.Drop {
			self.heard = max(self.heard, known.end())
		}
		if step.fault != model.Duplicate {
			self.inbox = slices.Delete(self.inbox, c.message, c.message+1)
		}
	}
	k.apply(c.node, step, known)
	return []*link{k}
}
