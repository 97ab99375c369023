package pairwise

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A form is a message, whichever tickets it carries. Its stamps have the numbers that
// tickets are stored with.
type form struct {
	system.Message
	// owners lists its tickets.
	owners owners
	// vague is set if the message's own stamp is not kept, and so may be anything. It is
	// kept only in what a request sends, where it is the ticket of that request.
	vague bool
	token bool
}

// pack turns a message of the node's into a packet of tickets from a list.
func (n *node) pack(m system.Message, list owners, numbers numbering) packet {
	vague := m.Stamp == unknownClock
	if vague {
		m.Stamp = 0
	}
	carried := n.ticketsIn(m.Body, numbers) | numbers.placeOf(m.Stamp)
	f := form{m.Renumbered(numbers.store(carried)), list.at(carried), vague, n.token.is(m)}
	n.key = append(intern.AppendFlags(f.AppendKey(n.key[:0]), vague), f.owners...)
	return packet{form: n.forms.Intern(n.key, f), tickets: carried}
}

// formOf returns that of the message which a situation consumes.
func (n *node) formOf(s situation) *form { return n.nodes[n.sys.Index(s.step.Peer)].forms.At(s.form) }

// sentTo returns those of some packets of the node's that go to a partner.
func (n *node) sentTo(partner *node, sends []packet) (chosen []packet) {
	for _, p := range sends {
		if f := n.forms.At(p.form); f.To == partner.name {
			p.lane = n.laneOf(f)
			chosen = append(chosen, p)
		}
	}
	return chosen
}
