package system

import (
	"cmp"
	"iter"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Duty is something that a fair run cannot put off for ever, although it may not be
// possible yet: a message may be queued behind others, and a timer may not be due.
type Duty struct {
	// Step has no Index, which shifts as other messages arrive.
	Step
	// ID is that of the message, or else 0.
	ID int
}

// Duties lists the messages in flight, oldest first, which is an order that every
// network allows; and then the exits, the cuts that must heal, and the timers.
func (w *World) Duties() []Duty {
	duties := make([]Duty, 0, w.inFlight)
	for inbox := range busy(w.channels, w.inbound) {
		for _, channel := range inbox {
			for _, e := range channel {
				duties = append(duties, Duty{Step{Kind: e.Arrival(), Node: e.To, Peer: e.From}, e.ID})
			}
		}
	}
	slices.SortFunc(duties, func(a, b Duty) int { return cmp.Compare(a.ID, b.ID) })
	for node := range w.phases[model.Critical].All() {
		duties = append(duties, Duty{Step: Step{Kind: model.Exit, Node: node}})
	}
	for node := range w.links.Cut.Minus(w.links.Down).All() {
		duties = append(duties, Duty{Step: Step{Kind: model.Heal, Node: node}})
	}
	for node := range w.obliged.All() {
		for _, timer := range w.Local(node).Timers {
			duties = append(duties, Duty{Step: Step{Kind: model.Timer, Node: node, Timer: timer.Name}})
		}
	}
	return duties
}

// Serve yields the step for each of some duties in turn, for the caller to take. It
// skips those that are no longer open when their turn comes, or not yet possible.
// Serving all of [World.Duties] again and again makes a fair run.
func (w *World) Serve(duties []Duty) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		for _, duty := range duties {
			step := duty.Step
			if duty.ID != 0 {
				channel := w.Channel(step.Peer, step.Node)
				step.Index = slices.IndexFunc(channel, func(e Envelope) bool { return e.ID == duty.ID })
			}
			if w.Enabled(step, false) && !yield(step) {
				return
			}
		}
	}
}
