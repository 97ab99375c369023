package pairwise

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// maxChannel is the most messages that one node may have in flight to another. A
// channel that gets so long most likely grows without end.
const maxChannel = 16

// A link is all of a view but the two nodes' own states: the channels between them,
// and the order of the tickets that either has made. A ticket stays in the link for
// as long as one of the two nodes or channels has it.
type link struct {
	tickets int
	ends    [2]end
	// unused is what is left of the faults, had none struck elsewhere.
	unused system.Unused
}

// An end is one node's part of a link.
type end struct {
	// held are the tickets in the node's state, and asked is that of its request.
	held, asked places
	// heard is how many of the earliest tickets its clock is known to have reached.
	heard int
	down  bool
	token bool
	// inbox is the channel from the other node.
	inbox []packet
}

// A packet is a message: its form, and which tickets of some list it carries.
type packet struct {
	form    id
	tickets places
	// lane is 0 unless channels are summarised; see gap.go.
	lane uint8
}

func appendPackets(key []byte, packets []packet) []byte {
	key = binary.AppendUvarint(key, uint64(len(packets)))
	for _, p := range packets {
		key = appendNumbers(key, p.form, uint32(p.tickets), uint32(p.lane))
	}
	return key
}

func appendNumbers(key []byte, numbers ...uint32) []byte {
	for _, number := range numbers {
		key = binary.AppendUvarint(key, uint64(number))
	}
	return key
}

func (k *link) appendKey(key []byte) []byte {
	key = binary.AppendUvarint(key, uint64(k.unused))
	for _, e := range k.ends {
		key = appendNumbers(key, uint32(e.held), uint32(e.asked), uint32(e.heard))
		key = appendPackets(intern.AppendFlags(key, e.down, e.token), e.inbox)
	}
	return key
}

// atRest reports whether the channels may be empty.
func (k *link) atRest() bool {
	isMessage := func(p packet) bool { return !p.isGap() }
	return !slices.ContainsFunc(k.ends[0].inbox, isMessage) && !slices.ContainsFunc(k.ends[1].inbox, isMessage)
}

// clone returns a copy whose channels can be changed.
func (k *link) clone() *link {
	copied := *k
	for i := range copied.ends {
		copied.ends[i].inbox = slices.Clone(k.ends[i].inbox)
	}
	return &copied
}

// insertTicket makes room in the order for another ticket of one node's.
func (k *link) insertTicket(owner, at int) {
	if k.tickets == maxTickets {
		limits.Halt(errTooManyTickets)
	}
	k.tickets++
	old := firstPlaces(k.tickets) &^ place(at)
	k.rename(func(p places) places { return p.widen(old) })
	for i := range k.ends {
		if k.ends[i].heard > at {
			k.ends[i].heard++
		}
	}
	k.ends[owner].heard = max(k.ends[owner].heard, at+1)
}

// apply lets a node take a step. The label refers to the list of the known tickets:
// those that the node held, and those that its event brought.
func (k *link) apply(node int, step *label, known places) {
	self, other := &k.ends[node], &k.ends[1-node]
	self.held = step.kept.widen(known)
	self.asked = step.asked.widen(known)
	self.token = step.token
	if step.down {
		*self = end{down: true}
	}
	if other.down {
		return
	}
	for _, sent := range step.sends {
		sent.tickets = sent.tickets.widen(known)
		other.inbox = append(other.inbox, sent)
	}
	if len(other.inbox) > maxChannel {
		limits.Halt(errLongChannel)
	}
}

// sortInboxes forgets the order of messages, as far as the network does not keep it.
func (k *link) sortInboxes(keepsOrder bool) {
	for _, e := range k.ends {
		slices.SortStableFunc(e.inbox, func(a, b packet) int {
			if keepsOrder {
				return cmp.Compare(a.lane, b.lane)
			}
			return cmp.Or(cmp.Compare(a.form, b.form), cmp.Compare(a.tickets, b.tickets))
		})
	}
}

func (k *link) dropUnusedTickets() {
	var live places
	for _, e := range k.ends {
		live |= e.held
		for _, p := range e.inbox {
			live |= p.tickets
		}
	}
	k.tickets = live.count()
	k.rename(func(p places) places { return p.narrow(live) })
	for i := range k.ends {
		k.ends[i].heard = (live & firstPlaces(k.ends[i].heard)).count()
	}
}

func (k *link) rename(to func(places) places) {
	for i := range k.ends {
		e := &k.ends[i]
		e.held = to(e.held)
		e.asked = to(e.asked)
		for j := range e.inbox {
			e.inbox[j].tickets = to(e.inbox[j].tickets)
		}
	}
}
