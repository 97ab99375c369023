package pairwise

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
)

// A channel can really grow without end. Under majority voting P1 can enter again and
// again while one voter lags, and leaves it REQUEST, RELEASE, REQUEST, RELEASE and so on.
// When that happens to a channel that keeps order, the prover summarises it:
//
//   - The channel is split into two lanes, which may overtake each other: one for messages
//     that carry a ticket of the receiver's, and one for the rest.
//   - A block is all the messages with one ticket, if they lie next to each other, carry no
//     other, and nothing else in the link has that ticket.
//   - A run of blocks becomes a gap. It stands for any number of the blocks that the lane
//     has ever had, in any order, each with a ticket at any place that a past request can have.
//
// Each of those only allows more.

// A block has the forms of its messages.
type block struct {
	receiver int
	lane     uint8
	forms    []id
}

// maxBlocks is far more than a pair has if its messages repeat.
const maxBlocks = 32

func (p packet) isGap() bool { return p.form == 0 }

// laneOf returns the lane that a message of the node's goes into.
func (n *node) laneOf(f *form) uint8 {
	if n.summarising && f.owners.of(n.sys.Index(f.To)) != 0 {
		return 1
	}
	return 0
}

// headsLane reports whether a packet is the first of its lane, in an inbox sorted by lanes.
func headsLane(inbox []packet, i int) bool { return i == 0 || inbox[i-1].lane != inbox[i].lane }

// fold turns the blocks of a link into gaps.
func (p *pair) fold(k *link) {
	for i := range k.ends {
		inbox := k.ends[i].inbox
		var folded []packet
		for first := 0; first < len(inbox); {
			next := inbox[first]
			length := k.blockAt(inbox, first)
			if length > 0 {
				p.noteBlock(i, inbox[first:first+length])
				next = packet{lane: next.lane}
			}
			first += max(length, 1)

			if !next.isGap() || len(folded) == 0 || folded[len(folded)-1] != next {
				folded = append(folded, next)
			}
		}
		k.ends[i].inbox = folded
	}
}

// blockAt returns the length of the block that starts at a place of an inbox, or 0.
func (k *link) blockAt(inbox []packet, first int) (length int) {
	ticket := inbox[first].tickets
	if ticket.count() != 1 || ticket&(k.ends[0].held|k.ends[1].held) != 0 {
		return 0
	}
	for _, m := range inbox[first:] {
		if m.tickets != ticket || m.lane != inbox[first].lane {
			break
		}
		length++
	}
	carriers := 0
	for _, e := range k.ends {
		for _, m := range e.inbox {
			carriers += (m.tickets & ticket).count()
		}
	}
	if carriers > length {
		return 0
	}
	return length
}

func (p *pair) noteBlock(receiver int, packets []packet) {
	b := block{receiver: receiver, lane: packets[0].lane}
	for _, m := range packets {
		b.forms = append(b.forms, m.form)
	}
	for _, known := range p.blocks {
		if known.receiver == receiver && slices.Equal(known.forms, b.forms) {
			return
		}
	}
	if len(p.blocks) == maxBlocks {
		limits.Halt(errLongChannel)
	}
	p.blocks = append(p.blocks, b)
}

// unfold returns the links that have a message in the place of a gap: the one behind the
// gap, or the first of a block.
func (p *pair) unfold(from *link, receiver, at int) (next []*link) {
	inbox := from.ends[receiver].inbox
	if at+1 < len(inbox) && !headsLane(inbox, at+1) {
		k := from.clone()
		k.ends[receiver].inbox = slices.Delete(k.ends[receiver].inbox, at, at+1)
		next = append(next, k)
	}
	for _, b := range p.blocks {
		if b.receiver != receiver || b.lane != inbox[at].lane {
			continue
		}
		// A block's ticket is the receiver's in lane 1. Its owner's clock has reached it,
		// and it is earlier than that node's present request.
		owner := 1 - receiver
		if b.lane == 1 {
			owner = receiver
		}
		latest := from.tickets
		if asked := from.ends[owner].asked; asked != 0 {
			latest = asked.end() - 1
		}
		for ticket := range latest + 1 {
			k := from.clone()
			k.insertTicket(owner, ticket)
			for i, form := range b.forms {
				m := packet{form: form, tickets: place(ticket), lane: b.lane}
				k.ends[receiver].inbox = slices.Insert(k.ends[receiver].inbox, at+i, m)
			}
			next = append(next, k)
		}
	}
	return next
}
