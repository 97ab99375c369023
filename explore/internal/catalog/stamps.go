package catalog

import (
	"math/bits"
	"strconv"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A StampSet has a bit for each clock value in use.
type StampSet uint32

// MaxStamp is the largest renumbered clock value. Where renumbering makes the
// states finite, values stay within a few times N.
const MaxStamp = 30

func (set *StampSet) collect(value int) int {
	if value > MaxStamp {
		const what = "the distance between the nodes' clocks"
		limits.Halt(&limits.GrowthError{What: what, Reached: strconv.Itoa(MaxStamp)})
	}
	*set |= 1 << value
	return value
}

// closing returns the renumbering that takes these values out of the count.
func (set StampSet) closing() system.Renumbering {
	above := bits.Len32(uint32(set))
	var kept []int
	for value := range above {
		if set&(1<<value) == 0 {
			kept = append(kept, value)
		}
	}
	return system.Squeeze(kept, above)
}

// Renumbered returns a local and an inbox with the gaps among clock values closed.
func (t *NodeTable) Renumbered(localID, inboxID ID, gaps StampSet) (ID, ID) {
	newLocal := t.renumbered.Get(localID, ID(gaps))
	if newLocal == 0 {
		l, renumber := t.Local(localID), gaps.closing()
		note := l.Note
		note.Asked = renumber(note.Asked)
		newLocal = t.InternLocal(l.Renumbered(renumber), note)
		t.renumbered.Put(localID, ID(gaps), newLocal)
	}
	newInbox := t.squeezed.Get(inboxID, ID(gaps))
	if newInbox == 0 {
		renumber := gaps.closing()
		var messages []ID
		for _, id := range t.Contents(inboxID) {
			m := t.catalog.Message(id)
			messages = append(messages, t.catalog.InternMessage(m.Renumbered(renumber), m.Tainted))
		}
		newInbox = t.InternInbox(messages)
		t.squeezed.Put(inboxID, ID(gaps), newInbox)
	}
	return newLocal, newInbox
}
