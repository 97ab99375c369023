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
		return describeRequest(step)
	case model.Deliver:
		return describeDelivery(w, step)
	case model.Drop:
		return describeDelivery(w, step) + " (lost)"
	case model.Duplicate:
		return describeDelivery(w, step) + " (duplicate)"
	case model.Timer:
		return fmt.Sprintf("%v timer %s", node, printable.Line(step.Timer))
	case model.Suspect:
		return fmt.Sprintf("%v notices %v is down%s", node, peer, distinction(w, step))
	case model.FalseAlarm:
		return fmt.Sprintf("%v suspects %v without cause", node, peer)
	case model.Crash:
		return fmt.Sprintf("%v crashes", node)
	case model.Partition:
		return fmt.Sprintf("%v is cut off", node)
	case model.Heal:
		return fmt.Sprintf("%v reconnects", node)
	}
	return fmt.Sprintf("%v %vs", node, step.Kind)
}

func describeRequest(step system.Step) string {
	words := step.Node.String() + " requests"
	if step.Shared {
		words += " shared"
	}
	if step.Peer != 0 {
		words += ", prompted by " + step.Peer.String()
	}
	return words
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
	text := printable.Line(m.Text())
	place, stampsDiffer := 1, false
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
