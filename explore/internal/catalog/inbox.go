package catalog

import (
	"math"
	"math/bits"
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// EmptyInbox is the ID of the one with no message.
const EmptyInbox ID = 1

// inboxes are those of one node. There can be millions, so they lie in a few arrays
// that hold no pointers.
type inboxes struct {
	records  []inbox
	byHash   intern.Pairs
	contents []ID
	heads    []Head
	// grown maps an inbox and a parcel to an inbox, and squeezed an inbox and gaps.
	grown, squeezed intern.Pairs
}

// An inbox is the messages on their way to a node, by sender, and then oldest
// first or, where the network keeps no order, by content.
type inbox struct {
	contents, heads extent
	stamps          StampSet
}

type extent struct{ from, to uint32 }

// A Head is a message that could be delivered next, and the inbox without it.
type Head struct{ Message, Rest ID }

// Contents lists the messages of an inbox.
func (t *NodeTable) Contents(id ID) []ID {
	e := t.records[id].contents
	return t.contents[e.from:e.to:e.to]
}

// InboxStamps are the clock values in an inbox, if clocks are renumbered.
func (t *NodeTable) InboxStamps(id ID) StampSet { return t.records[id].stamps }

// InternInbox returns the ID of the inbox with some messages, which it sorts.
func (t *NodeTable) InternInbox(messages []ID) ID {
	t.sort(messages, 0)
	return t.internSorted(messages)
}

// sort puts messages in an inbox's order, given that the first few are already.
func (t *NodeTable) sort(messages []ID, sorted int) {
	c := t.catalog
	ordered := c.Sys.KeepsOrder()
	for i := sorted; i < len(messages); i++ {
		m := c.messages.At(messages[i])
		for k := i; k > 0; k-- {
			before := c.messages.At(messages[k-1])
			if before.sender < m.sender || before.sender == m.sender && (ordered || before.key <= m.key) {
				break
			}
			messages[k-1], messages[k] = messages[k], messages[k-1]
		}
	}
}

func (t *NodeTable) internSorted(messages []ID) ID {
	hash := uint64(1)
	for _, m := range messages {
		high, low := bits.Mul64(hash^uint64(m), 0x9e3779b97f4a7c15)
		hash = high ^ low
	}
	a, b := ID(hash>>32)|1, ID(hash)
	for known := t.byHash.Get(a, b); known != 0; known = t.byHash.Get(a, b) {
		if slices.Equal(t.Contents(known), messages) {
			return known
		}
		b++ // two inboxes have one hash
	}
	t.checkInbox(len(messages))
	start := len(t.contents)
	if start+len(messages) > math.MaxInt32 {
		limits.Halt(limits.ErrMemory)
	}
	record := inbox{contents: extent{uint32(start), uint32(start + len(messages))}}
	if t.catalog.Sys.Renumbers() {
		for _, m := range messages {
			record.stamps |= t.catalog.messages.At(m).Stamps
		}
	}
	t.contents = append(intern.Roomy(t.contents), messages...)
	t.records = append(intern.Roomy(t.records), record)
	t.byHash.Put(a, b, ID(len(t.records)-1))
	return ID(len(t.records) - 1)
}

// Heads lists the messages of an inbox that could be delivered next.
func (t *NodeTable) Heads(id ID) []Head {
	e := t.records[id].heads
	if e.to != 0 || id == EmptyInbox {
		return t.heads[e.from:e.to]
	}
	e.from = uint32(len(t.heads))
	messages, ordered := t.Contents(id), t.catalog.Sys.KeepsOrder()
	lastSender := -1
	for k, m := range messages {
		sender := t.catalog.messages.At(m).sender
		if sender == lastSender && (ordered || m == messages[k-1]) {
			continue
		}
		lastSender = sender
		t.buffer = append(append(t.buffer[:0], messages[:k]...), messages[k+1:]...)
		t.heads = append(intern.Roomy(t.heads), Head{m, t.internSorted(t.buffer)})
	}
	e.to = uint32(len(t.heads))
	t.records[id].heads = e
	return t.heads[e.from:e.to]
}

// With returns an inbox with a parcel added, and whether the parcel could be delivered
// at once, as it cannot behind an older message on a channel that keeps order.
func (t *NodeTable) With(id, parcel ID) (grown ID, deliverable bool) {
	known := t.grown.Get(id, parcel)
	if known == 0 {
		c := t.catalog
		old, added := t.Contents(id), *c.parcels.At(parcel)
		sender := c.messages.At(added[0]).sender
		sameSender := func(m ID) bool { return c.messages.At(m).sender == sender }
		if !c.Sys.KeepsOrder() || !slices.ContainsFunc(old, sameSender) {
			known = 1
		}
		t.buffer = append(append(t.buffer[:0], old...), added...)
		t.sort(t.buffer, len(old))
		known |= t.internSorted(t.buffer) << 1
		t.grown.Put(id, parcel, known)
	}
	return known >> 1, known&1 != 0
}

// OlderTwins counts the messages of an inbox that differ from one only in lacking its
// taint. They were sent before it, since a sender never loses its taint.
func (t *NodeTable) OlderTwins(id, message ID) (twins int) {
	m := t.catalog.messages.At(message)
	untainted := m.key[:len(m.key)-1] + "\x00"
	for _, other := range t.Contents(id) {
		if other != message && t.catalog.messages.At(other).key == untainted {
			twins++
		}
	}
	return twins
}

// Held returns what is left of an inbox, given that its node may be down or cut off.
func (t *NodeTable) Held(l *Local, id ID) ID {
	switch {
	case l.Phase == model.Down:
		return EmptyInbox
	case l.Cut:
		return t.HeldBy(t.linksOf(&l.Local), id)
	}
	return id
}

// HeldBy returns an inbox without the messages that some links lose.
func (t *NodeTable) HeldBy(links system.Links, id ID) ID {
	t.buffer = slices.DeleteFunc(append(t.buffer[:0], t.Contents(id)...), func(id ID) bool {
		m := t.catalog.messages.At(id)
		return !links.Holds(m.From, m.To, m.IsNotice())
	})
	return t.internSorted(t.buffer)
}
