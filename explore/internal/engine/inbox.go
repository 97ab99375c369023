package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// spareInbox is far more messages than await a node in a system that can be
// searched, beyond the few that each request may leave.
const spareInbox = 400

// emptyInbox is the first that a site interns.
const emptyInbox id = 1

// An inbox is the messages on their way to a node, by sender, and then oldest
// first or, where the network keeps no order, by content.
type inbox struct {
	messages []id
	stamps   stampSet
	heads    []head
}

// A head is a message that could be delivered next, and the inbox without it.
type head struct{ message, rest id }

func (s *site) inbox(messages []id) id {
	ordered := s.sys.KeepsOrder()
	slices.SortStableFunc(messages, func(a, b id) int {
		x, y := s.messages.at(a), s.messages.at(b)
		if ordered {
			return x.sender - y.sender
		}
		return cmp.Or(x.sender-y.sender, strings.Compare(x.key, y.key))
	})
	return s.sortedInbox(messages)
}

func (s *site) sortedInbox(messages []id) id {
	s.key = appendIDs(s.key[:0], messages)
	if known, ok := s.inboxOf[string(s.key)]; ok {
		return known
	}
	if len(messages) > spareInbox && len(messages) > spareInbox+4*s.ordinarySize() {
		panic(halt{&GrowthError{"the number of messages in flight to " + s.node.String(), strconv.Itoa(len(messages))}})
	}
	record := inbox{messages: slices.Clone(messages)}
	for _, m := range messages {
		record.stamps |= s.messages.at(m).stamps
	}
	s.inboxes = append(s.inboxes, record)
	s.inboxOf[string(s.key)] = id(len(s.inboxes) - 1)
	return id(len(s.inboxes) - 1)
}

func (s *site) heads(i id) []head {
	if s.inboxes[i].heads != nil || i == emptyInbox {
		return s.inboxes[i].heads
	}
	var heads []head
	messages := s.inboxes[i].messages
	for k, m := range messages {
		if k > 0 && (m == messages[k-1] || s.sys.KeepsOrder() && s.messages.at(m).sender == s.messages.at(messages[k-1]).sender) {
			continue
		}
		s.buffer = append(append(s.buffer[:0], messages[:k]...), messages[k+1:]...)
		heads = append(heads, head{m, s.sortedInbox(s.buffer)})
	}
	s.inboxes[i].heads = heads
	return heads
}

// with returns an inbox with a parcel added.
func (s *site) with(i, parcel id) id {
	grown := s.added.get(i, parcel)
	if grown == 0 {
		s.buffer = append(append(s.buffer[:0], s.inboxes[i].messages...), *s.parcels.at(parcel)...)
		grown = s.inbox(s.buffer)
		s.added.put(i, parcel, grown)
	}
	return grown
}
