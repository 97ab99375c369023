package pairwise

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A label is what a step does to the link with one partner. Its places are in the list
// of the known tickets: those of the pair that the node held, and those that a request
// or the partner's message brought.
type label struct {
	kept, asked places
	sends       []packet
	// newTicket is set for a request of a clocked protocol.
	newTicket bool
	// down and token say how the node is afterwards.
	down, token bool
	// fault is the kind of the step, if it draws on the pair's budget of faults.
	fault model.Kind
}

// Two marks take the place of a label's id.
const (
	// unseen is for a step that leaves the link as it is.
	unseen id = 0
	// fromPartner is added for a step that consumes a message of the partner's.
	fromPartner id = 1 << 31
)

// labelEffects labels those of the node's effects that are new.
func (s *side) labelEffects() {
	for len(s.labelOf) < len(s.effects) {
		s.labelOf = append(s.labelOf, s.label(&s.effects[len(s.labelOf)]))
	}
}

func (s *side) label(e *effect) id {
	in := &s.inputs[e.input]
	consumes := in.form != 0
	direct := consumes && in.step.Peer == s.partner.name
	ours := in.owners.of(s.index, s.partner.index)
	known := ours & in.held
	l := label{down: e.down, token: e.token, newTicket: !consumes && in.brought != 0}
	if direct || !consumes {
		known |= in.brought
		if system.IsFault(in.step.Kind) {
			l.fault = in.step.Kind
		}
	}

	// The link has no place for a third node's ticket, nor for one of the node's own that
	// it had forgotten until a third node brought it back.
	used := e.kept & ours
	for _, sent := range s.sentTo(s.partner, e.sends) {
		used |= sent.tickets
		sent.tickets = sent.tickets.narrow(known)
		l.sends = append(l.sends, sent)
	}
	s.require(used&^known == 0, errUnknownTicket)
	l.kept = e.kept.narrow(known)
	l.asked = e.asked.narrow(known)

	holdsTheSame := e.kept&known == in.held&known && e.asked == in.asked && e.token == in.token
	switch {
	case direct:
		return s.intern(l) | fromPartner
	case holdsTheSame && l.sends == nil && !l.newTicket && !l.down && l.fault == 0:
		return unseen
	}
	return s.intern(l)
}

func (s *side) intern(l label) id {
	s.key = appendNumbers(s.key[:0], uint32(l.kept), uint32(l.asked), uint32(l.fault))
	s.key = appendPackets(intern.AppendFlags(s.key, l.newTicket, l.down, l.token), l.sends)
	return s.labels.Intern(s.key, l)
}
