package system

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/internal/zone"
	"github.com/dmxcheck/dmxcheck/model"
)

// Clocks is what a state knows about time: how long each timer that has a duration,
// and each message under a bounded delay, may have been running. It never changes.
//
// Time only ever disables the firing of a timer, and never all steps at once. A
// search that ignores Clocks therefore sees every run and more, and the same deadlocks.
type Clocks struct {
	sys   *System
	links Links
	// running is sorted, and equal messages go from the oldest to the youngest.
	running []clockName
	zone    zone.Zone
}

// A clockName is a timer of a node, or the messages to it that are alike.
type clockName struct {
	// from is 0 for a timer, so that timers come first, as a zone needs.
	from, node model.Node
	// text is the timer's name; or, if the network keeps no order, the message's key.
	text     string
	duration time.Duration
}

func (a clockName) compare(b clockName) int {
	if a.from != b.from || a.node != b.node {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.node, b.node))
	}
	return strings.Compare(a.text, b.text)
}

func appendClockNames(dst []byte, names ...clockName) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(names)))
	for _, name := range names {
		dst = plain.AppendString(append(dst, byte(name.from), byte(name.node)), name.text)
		dst = binary.AppendUvarint(dst, uint64(name.duration))
	}
	return dst
}

// Window is when a timer with a duration fires, counted from its arming.
func (s *System) Window(d time.Duration) zone.Window {
	const whole = 100 * model.Percent
	t := s.settings.Timing
	return zone.Window{
		Earliest: zone.Scaled(d, int64(whole-t.Drift)),
		Latest:   zone.Scaled(d, int64(whole+t.Drift)).Add(boundOf(t.Pause)),
	}
}

func boundOf(d time.Duration) zone.Time {
	if d == model.Forever {
		return zone.Never
	}
	return zone.Of(d)
}

// BoundsDelay reports whether messages must arrive within some time.
func (s *System) BoundsDelay() bool { return s.about.Timed && s.settings.Timing.Delay != model.Forever }

// hasDeadline reports whether a message has to arrive in time. A notice never has to.
func (s *System) hasDeadline(m Message) bool { return s.BoundsDelay() && !m.IsNotice() }

func (s *System) clockOf(m Message) clockName {
	name := clockName{from: m.From, node: m.To}
	if !s.KeepsOrder() {
		name.text = string(m.AppendKey(nil))
	}
	return name
}

func (s *System) windowOf(name clockName) zone.Window {
	if name.from != 0 {
		return zone.Window{Latest: zone.Of(s.settings.Timing.Delay)}
	}
	return s.Window(name.duration)
}

// A ClockChange is all of a step that matters to [Clocks].
type ClockChange struct {
	// Twin says which of several equal messages the step consumes, on a network that
	// keeps no order. It counts from 0 for the oldest, which leaves the most time.
	Twin int

	node model.Node
	kind model.Kind
	// ends is the timer that fires or the message that is consumed, if it has a clock.
	ends             clockName
	stopped, started []clockName
}

// ClockChange sums up a call and its reaction.
func (s *System) ClockChange(c Call, r Reaction) ClockChange {
	change := ClockChange{node: c.Node, kind: c.Kind}
	if Consumes(c.Kind) && c.Kind != model.Duplicate && s.hasDeadline(c.Message) {
		change.ends = s.clockOf(c.Message)
	}
	for _, timer := range c.Local.Timers {
		name := clockName{node: c.Node, text: timer.Name}
		_, stays := findTimer(r.Local.Timers, timer.Name)
		switch {
		case timer.For == 0:
		case c.Kind == model.Timer && c.Timer == timer.Name:
			change.ends = name
		case !stays || r.Rearms(timer.Name):
			change.stopped = append(change.stopped, name)
		}
	}
	for _, timer := range r.Armed {
		if timer.For != 0 {
			change.started = append(change.started, clockName{node: c.Node, text: timer.Name, duration: timer.For})
		}
	}
	for _, m := range r.Sends {
		if s.hasDeadline(m) {
			change.started = append(change.started, s.clockOf(m))
		}
	}
	return change
}

// IsNone reports whether the step leaves all Clocks as they are.
func (ch ClockChange) IsNone() bool {
	return !ChangesLinks(ch.kind) && ch.ends.node == 0 && len(ch.stopped)+len(ch.started) == 0
}

// AppendKey appends bytes that are equal only for equal changes.
func (ch ClockChange) AppendKey(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(ch.node), byte(ch.kind)), uint64(ch.Twin))
	return appendClockNames(appendClockNames(appendClockNames(dst, ch.ends), ch.stopped...), ch.started...)
}

// startClocks returns those of the initial state, or nil if the protocol is not timed.
func (s *System) startClocks() *Clocks {
	if !s.about.Timed {
		return nil
	}
	start := &Clocks{sys: s, links: s.firstLinks(), zone: zone.New()}
	var all ClockChange
	for i, node := range s.nodes {
		if !start.links.Down.Has(node) {
			all.started = append(all.started, s.ClockChange(Call{Node: node}, s.initial[i]).started...)
		}
	}
	return start.After(all)
}

// number is that of a clock in the zone, or 0 if there is no such clock.
func (c *Clocks) number(name clockName) int {
	if i, found := slices.BinarySearchFunc(c.running, name, clockName.compare); found {
		return i + 1
	}
	return 0
}

// Due reports whether an armed timer can be the next to fire.
func (c *Clocks) Due(node model.Node, timer string) bool {
	return c.zone.Due(c.number(clockName{node: node, text: timer}))
}

// After returns the clocks after a step, or nil if it fires a timer that is not [Clocks.Due].
func (c *Clocks) After(change ClockChange) *Clocks {
	if change.IsNone() {
		return c
	}
	ended := c.number(change.ends) + change.Twin
	if !c.zone.Due(ended) {
		return nil
	}
	next := &Clocks{sys: c.sys, running: make([]clockName, 0, len(c.running)+len(change.started))}
	next.links, _ = c.links.After(change.node, change.kind)
	sources := make([]zone.Source, 0, cap(next.running))
	add := func(name clockName, source zone.Source) {
		if name.from != 0 && !next.links.Holds(name.from, name.node, false) {
			return
		}
		at := len(next.running)
		for at > 0 && name.compare(next.running[at-1]) < 0 {
			at--
		}
		next.running, sources = slices.Insert(next.running, at, name), slices.Insert(sources, at, source)
	}
	for i, name := range c.running {
		stopped := slices.ContainsFunc(change.stopped, func(other clockName) bool { return name.compare(other) == 0 })
		if !stopped && i+1 != ended {
			add(name, zone.Source{Clock: i + 1})
		}
	}
	for _, name := range change.started {
		add(name, zone.Source{Window: c.sys.windowOf(name)})
	}
	next.zone = c.zone.Next(ended, sources)
	return next
}

// Includes reports whether every run that can follow other can follow c. Both must
// belong to states that are otherwise equal.
func (c *Clocks) Includes(other *Clocks) bool { return c.zone.Includes(other.zone) }

// Hull returns the least Clocks that include both. They may allow runs that neither does.
func (c *Clocks) Hull(other *Clocks) *Clocks {
	hull := *c
	hull.zone = c.zone.Hull(other.zone)
	return &hull
}

// AppendKey appends bytes that are equal only for equal Clocks.
func (c *Clocks) AppendKey(dst []byte) []byte {
	for _, node := range c.sys.nodes {
		dst = append(dst, bit(c.links.Down.Has(node))<<1|bit(c.links.Cut.Has(node)))
	}
	return c.zone.AppendKey(appendClockNames(dst, c.running...))
}

// Size is about how many bytes the Clocks take.
func (c *Clocks) Size() int { return 128 + 40*cap(c.running) + c.zone.Size() }
