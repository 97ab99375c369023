package system

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/model"
)

// IgnoreTime lets every armed timer fire at any moment, in this run and later ones.
func (w *World) IgnoreTime() { w.firstClocks, w.clocks = nil, nil }

// Clocks is nil if the protocol is not timed, or time is ignored.
func (w *World) Clocks() *Clocks { return w.clocks }

// Due reports whether time lets an armed timer fire next.
func (w *World) Due(node model.Node, timer string) bool {
	return w.clocks == nil || w.clocks.Due(node, timer)
}

// Blocker returns what has to happen before a timer that is not [World.Due] can fire:
// another timer, or the delivery of some message on a link.
func (w *World) Blocker(node model.Node, timer string) Step {
	c := w.clocks
	first := c.running[c.zone.Blocker(c.number(clockName{node: node, text: timer}))-1]
	if first.from == 0 {
		return Step{Kind: model.Timer, Node: first.node, Timer: first.text}
	}
	return Step{Kind: model.Deliver, Node: first.node, Peer: first.from}
}

// WhyNotDue puts [World.Blocker] in words.
func (w *World) WhyNotDue(node model.Node, timer string) string {
	first := w.Blocker(node, timer)
	if first.Kind == model.Timer {
		return fmt.Sprintf("%v's timer %s must fire first", first.Node, first.Timer)
	}
	return fmt.Sprintf("a message from %v to %v must arrive first, as it takes at most %v",
		first.Peer, first.Node, w.sys.settings.Timing.Delay)
}

// advanceClocks accounts for the step that the stepper has just run.
func (w *World) advanceClocks(step *Step) {
	st := w.stepper
	change := w.sys.ClockChange(st.call, st.reaction())
	if change.ends.from != 0 {
		for _, older := range w.Channel(step.Peer, step.Node)[:step.Index] {
			if w.sys.clockOf(older.Message) == change.ends {
				change.Twin++
			}
		}
	}
	w.clocks = w.clocks.After(change)
	if w.clocks == nil {
		panic(fmt.Sprintf("%v's timer %s was made to fire before it was due", step.Node, step.Timer))
	}
}
