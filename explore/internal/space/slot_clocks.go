package space

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// clocks is the slot for a [system.Clocks]: the zone of a timed protocol.
type clocks struct {
	sp  *Space
	mu  intern.SpinLock
	all intern.Table[*system.Clocks]
}

func (c *clocks) valueIn(w *system.World) ID { return c.intern(w.Clocks(), new([]byte)) }
func (c *clocks) everyStep() bool            { return true }
func (c *clocks) newUpdater() updater        { return &clocksUpdater{clocks: c} }

func (c *clocks) at(id ID) *system.Clocks { return *c.all.At(id) }

func (c *clocks) intern(value *system.Clocks, buffer *[]byte) ID {
	*buffer = value.AppendKey((*buffer)[:0])
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.all.Intern(*buffer, value)
}

// notDue is what a change leads to if it fires a timer too soon.
const notDue = ^ID(0)

type clocksUpdater struct {
	*clocks
	results intern.Pairs // clocks and change
	key     []byte
}

func (u *clocksUpdater) allows(value ID, e *catalog.Effect) bool {
	return e.Kind != model.Timer || u.apply(value, e.ClockChange) != notDue
}

func (u *clocksUpdater) after(value ID, e *catalog.Effect, from, _ []ID) ID {
	if u.sp.Tracking == catalog.Causes && u.endsMessageClock(e) {
		return u.apply(value, u.amongTwins(e, from))
	}
	return u.apply(value, e.ClockChange)
}

func (u *clocksUpdater) endsMessageClock(e *catalog.Effect) bool {
	return (e.Kind == model.Deliver || e.Kind == model.Drop) && u.sp.Sys.BoundsDelay()
}

// amongTwins tells the clocks which of some equal messages a step consumes, where the
// search for fifo can tell them apart.
func (u *clocksUpdater) amongTwins(e *catalog.Effect, from []ID) ID {
	sp, t := u.sp, u.sp.Nodes[e.Node]
	message := sp.Input(e.Input).Message
	if sp.Sys.KeepsOrder() || !sp.Message(message).Tainted {
		return e.ClockChange
	}
	change := sp.ClockChange(e.ClockChange)
	t.Lock()
	defer t.Unlock()
	change.Twin = t.OlderTwins(sp.Detail(from[e.Node]).Inbox, message)
	return sp.InternClockChange(change)
}

func (u *clocksUpdater) apply(value, change ID) ID {
	if change == 0 {
		return value
	}
	known := u.results.Get(value, change)
	if known == 0 {
		known = notDue
		if next := u.at(value).After(u.sp.ClockChange(change)); next != nil {
			known = u.intern(next, &u.key)
		}
		u.results.Put(value, change, known)
	}
	return known
}

// Inclusion returns the comparison under which a zone stands for those within it. That
// keeps every run and its length, but not the cycles. It is nil if there is no time.
func (sp *Space) Inclusion() store.Zones {
	if sp.clocks == nil {
		return nil
	}
	return inclusion{sp.clocks}
}

type inclusion struct{ *clocks }

func (c inclusion) Includes(outer, inner ID) bool {
	return outer == inner || c.at(outer).Includes(c.at(inner))
}

func (c inclusion) Merge(old, added ID) ID {
	if c.Includes(added, old) {
		return added
	}
	return 0
}

// Hulls returns the comparison that merges all zones of a state into the smallest that
// holds them. A search then sees every run, and perhaps some that cannot happen.
func (sp *Space) Hulls() store.Zones { return hulls{inclusion{sp.clocks}} }

type hulls struct{ inclusion }

func (c hulls) Merge(old, added ID) ID {
	if c.Includes(added, old) {
		return added
	}
	key := make([]byte, 0, 512)
	return c.intern(c.at(old).Hull(c.at(added)), &key)
}
