package engine

import (
	"math/bits"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A stampSet has a bit for each clock value in use.
type stampSet uint32

// renumbering marks a change to a unit as the closing of gaps, not a parcel.
const renumbering = 1 << 31

// maxStamp is the largest renumbered clock value. Where renumbering makes the
// states finite, values stay within a few times N.
const maxStamp = 30

func (set *stampSet) collect(value int) int {
	if value > maxStamp {
		limits.Halt(&GrowthError{What: "the distance between the nodes' clocks", Reached: "30"})
	}
	*set |= 1 << value
	return value
}

// renumber closes the gaps among the clock values below the slowest clock, and
// returns them.
func (sp *space) renumber(state []id) (gaps stampSet) {
	state, details := state[:len(sp.sites)], sp.details.Items
	inUse, slowest := stampSet(1), uint32(maxStamp)
	for _, u := range state {
		d := &details[u]
		if inUse |= d.stamps; d.phase != model.Down || d.returns != 0 {
			slowest = min(slowest, d.clock)
		}
	}
	if gaps = (1<<slowest - 1) &^ inUse; gaps != 0 {
		for slot, u := range state {
			state[slot] = sp.changed(id(slot), u, renumbering|id(gaps))
		}
	}
	return gaps
}

func (sp *space) renumberUnit(s *site, d *detail, gaps stampSet) id {
	above := bits.Len32(uint32(gaps))
	var kept []int
	for value := range above {
		if gaps&(1<<value) == 0 {
			kept = append(kept, value)
		}
	}
	squeeze := system.Squeeze(kept, above)

	localID := s.renumbered.Get(d.local, id(gaps))
	if localID == 0 {
		l := s.locals[d.local]
		n := l.note
		n.asked = squeeze(n.asked)
		localID = s.local(l.Renumbered(squeeze), n)
		s.renumbered.Put(d.local, id(gaps), localID)
	}
	inboxID := s.added.Get(d.inbox, renumbering|id(gaps))
	if inboxID == 0 {
		var messages []id
		for _, m := range s.contents(d.inbox) {
			record := s.messages.At(m)
			messages = append(messages, s.message(record.Renumbered(squeeze), record.tainted))
		}
		inboxID = s.inbox(messages, 0)
		s.added.Put(d.inbox, renumbering|id(gaps), inboxID)
	}
	return sp.unit(s, localID, inboxID)
}
