package engine

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
)

// spareInbox is far more messages than await a node in a system that can be
// searched, beyond the few that each request may leave.
const spareInbox = 400

// emptyInbox is the first that a site interns.
const emptyInbox id = 1

// mail is one site's inboxes. They can be as many as the units, so they lie in a
// few arrays that hold no pointers.
type mail struct {
	inboxes  []inbox
	inboxOf  intern.Pairs // by hash
	added    intern.Pairs // inbox and parcel, or renumbering, to inbox
	letters  []id
	allHeads []head
}

// An inbox is the messages on their way to a node, by sender, and then oldest
// first or, where the network keeps no order, by content.
type inbox struct {
	letters, heads extent
	stamps         stampSet
}

type extent struct{ from, to int }

// A head is a message that could be delivered next, and the inbox without it.
type head struct{ message, rest id }

func (m *mail) contents(i id) []id {
	e := m.inboxes[i].letters
	return m.letters[e.from:e.to:e.to]
}

// inbox interns messages, of which those before sorted are in order already.
func (s *site) inbox(messages []id, sorted int) id {
	ordered := s.sys.KeepsOrder()
	for i := sorted; i < len(messages); i++ {
		m := s.messages.At(messages[i])
		for k := i; k > 0; k-- {
			if before := s.messages.At(messages[k-1]); before.sender < m.sender || before.sender == m.sender && (ordered || before.key <= m.key) {
				break
			}
			messages[k-1], messages[k] = messages[k], messages[k-1]
		}
	}

	hash := uint64(1)
	for _, m := range messages {
		high, low := bits.Mul64(hash^uint64(m), 0x9e3779b97f4a7c15)
		hash = high ^ low
	}
	a, b := id(hash>>32)|1, id(hash)
	for known := s.inboxOf.Get(a, b); known != 0; known = s.inboxOf.Get(a, b) {
		if slices.Equal(s.contents(known), messages) {
			return known
		}
		b++ // two inboxes have one hash
	}
	if len(messages) > spareInbox && len(messages) > spareInbox+4*s.ordinarySize() {
		limits.Halt(&GrowthError{What: "the number of messages in flight to " + s.node.String(), Reached: strconv.Itoa(len(messages))})
	}
	record := inbox{letters: extent{len(s.letters), len(s.letters) + len(messages)}}
	if s.sys.Renumbers() {
		for _, m := range messages {
			record.stamps |= s.messages.At(m).stamps
		}
	}
	s.letters, s.inboxes = append(intern.Roomy(s.letters), messages...), append(intern.Roomy(s.inboxes), record)
	s.inboxOf.Put(a, b, id(len(s.inboxes)-1))
	return id(len(s.inboxes) - 1)
}

func (s *site) heads(i id) []head {
	e := s.inboxes[i].heads
	if e.to == 0 && i != emptyInbox {
		e.from = len(s.allHeads)
		messages, ordered, lastSender := s.contents(i), s.sys.KeepsOrder(), -1
		for k, m := range messages {
			sender := s.messages.At(m).sender
			if sender == lastSender && (ordered || m == messages[k-1]) {
				continue
			}
			lastSender = sender
			s.buffer = append(append(s.buffer[:0], messages[:k]...), messages[k+1:]...)
			s.allHeads = append(intern.Roomy(s.allHeads), head{m, s.inbox(s.buffer, len(s.buffer))})
		}
		e.to = len(s.allHeads)
		s.inboxes[i].heads = e
	}
	return s.allHeads[e.from:e.to]
}

// with returns an inbox with a parcel added.
func (s *site) with(i, parcel id) id {
	grown := s.added.Get(i, parcel)
	if grown == 0 {
		messages := s.contents(i)
		s.buffer = append(append(s.buffer[:0], messages...), *s.parcels.At(parcel)...)
		grown = s.inbox(s.buffer, len(messages))
		s.added.Put(i, parcel, grown)
	}
	return grown
}

// queuesUp reports whether a parcel has to wait behind a message of an inbox.
func (s *site) queuesUp(i, parcel id) bool {
	sender := s.messages.At((*s.parcels.At(parcel))[0]).sender
	return s.sys.KeepsOrder() && slices.ContainsFunc(s.contents(i), func(m id) bool { return s.messages.At(m).sender == sender })
}
