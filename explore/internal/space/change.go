package space

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A change is what a step does to the unit of another node. It is the ID of a parcel
// that arrives, unless it has one of these marks.
const (
	// closeGaps goes with the clock values that renumbering takes out of the count.
	closeGaps = 1 << 31
	// cutOff goes with the index of a node whose messages are lost.
	cutOff = 1 << 30
)

// deliverable marks the result of a parcel that could be delivered at once.
const deliverable = 1 << 31

// changed returns what a change turns a unit into. For a parcel the result may carry
// the mark deliverable, which the caller must take off.
func (sp *Space) changed(node, u, change ID) ID {
	units := sp.units.Items
	for at, path := u, change; at != 0; at, path = units[at].more[path%2].Load(), path/2 {
		changes := &units[at].changes
		for i := range changes {
			if entry := changes[i].Load(); ID(entry>>32) == change {
				return ID(entry)
			}
		}
	}
	return sp.learnChange(sp.Nodes[node], u, change)
}

func (sp *Space) learnChange(t *catalog.NodeTable, u, change ID) ID {
	t.Lock()
	defer t.Unlock()
	result := sp.workOut(t, u, change)
	for at, path := &sp.units.Items[u], change; ; path /= 2 {
		for i := range at.changes {
			if entry := at.changes[i].Load(); entry == 0 || ID(entry>>32) == change {
				at.changes[i].Store(uint64(change)<<32 | uint64(result))
				return result
			}
		}
		more := &at.more[path%2]
		if more.Load() == 0 {
			more.Store(sp.newUnit(t))
		}
		at = &sp.units.Items[more.Load()]
	}
}

func (sp *Space) workOut(t *catalog.NodeTable, u, change ID) ID {
	d := &sp.details.Items[u]
	switch {
	case change&closeGaps != 0:
		local, inbox := t.Renumbered(d.Local, d.Inbox, catalog.StampSet(change&^closeGaps))
		return sp.internUnit(t, local, inbox)
	case change&cutOff != 0:
		links := system.Links{Cut: model.SetOf(sp.Nodes[change&^cutOff].Node)}
		return sp.settle(t, u, d.Local, t.HeldBy(links, d.Inbox))
	}
	inbox, atOnce := t.With(d.Inbox, change)
	result := sp.settle(t, u, d.Local, inbox)
	if atOnce {
		result |= deliverable
	}
	return result
}

// cut loses the messages in flight from a node.
func (sp *Space) cut(state []ID, from uint8) {
	for node, u := range state[:len(sp.Nodes)] {
		state[node] = sp.changed(ID(node), u, cutOff|ID(from))
	}
}

// renumber closes the gaps among the clock values below the slowest clock, and
// returns them.
func (sp *Space) renumber(state []ID) (gaps catalog.StampSet) {
	state, details := state[:len(sp.Nodes)], sp.details.Items
	inUse, slowest := catalog.StampSet(1), uint32(catalog.MaxStamp)
	for _, u := range state {
		d := &details[u]
		inUse |= d.stamps
		if d.Phase != model.Down || d.returns != 0 {
			slowest = min(slowest, d.clock)
		}
	}
	gaps = (1<<slowest - 1) &^ inUse
	if gaps != 0 {
		for node, u := range state {
			state[node] = sp.changed(ID(node), u, closeGaps|ID(gaps))
		}
	}
	return gaps
}
