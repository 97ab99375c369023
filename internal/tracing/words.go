package tracing

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Describe puts an enabled step in words that fit no other enabled step.
func Describe(w *system.World, step system.Step) string {
	node, peer := step.Node, step.Peer
	switch step.Kind {
	case model.Request:
		if peer != 0 {
			return fmt.Sprintf("%v requests, prompted by %v", node, peer)
		}
	case model.Deliver:
		return describeDelivery(w, step)
	case model.Drop:
		return describeDelivery(w, step) + " (lost)"
	case model.Duplicate:
		return describeDelivery(w, step) + " (duplicate)"
	case model.Timer:
		return describeTimer(node, step.Timer)
	case model.Suspect:
		return fmt.Sprintf("%v notices %v is down%s", node, peer, distinction(w, step))
	case model.FalseAlarm:
		return fmt.Sprintf("%v suspects %v without cause", node, peer)
	case model.Crash:
		return fmt.Sprintf("%v crashes", node)
	}
	return fmt.Sprintf("%v %vs", node, step.Kind)
}

func describeTimer(node model.Node, timer string) string {
	return fmt.Sprintf("%v timer %s", node, printable.Line(timer))
}

func describeDelivery(w *system.World, step system.Step) string {
	m := w.Channel(step.Peer, step.Node)[step.Index]
	return fmt.Sprintf("%v <- %v  %s%s", step.Node, step.Peer, printable.Line(m.Text()), distinction(w, step))
}

// distinction tells a message from deliverable ones that read the same: by its
// stamp, and failing that by its place among them.
func distinction(w *system.World, step system.Step) (words string) {
	channel := w.Channel(step.Peer, step.Node)
	m := channel[step.Index]
	text, place, stampsDiffer := printable.Line(m.Text()), 1, false
	for i, other := range channel[:w.Deliverable(step.Peer, step.Node)] {
		switch {
		case i == step.Index || printable.Line(other.Text()) != text:
		case other.Stamp != m.Stamp:
			stampsDiffer = true
		case i < step.Index:
			place++
		}
	}
	if stampsDiffer {
		words = fmt.Sprintf(" stamp=%d", m.Stamp)
	}
	if place > 1 {
		words += fmt.Sprintf(" copy=%d", place)
	}
	return words
}
