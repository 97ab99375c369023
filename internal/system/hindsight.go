package system

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// Hindsight is the [View] of a World as it was one step ago. It keeps only the
// step's node: to the others, a step can do no more than send.
type Hindsight struct {
	// Call is that of the step.
	Call Call

	w      *World
	inbox  []Message
	lastID int
}

// Note must come just before w takes the step. The view lasts until w takes another.
func (h *Hindsight) Note(w *World, step Step) {
	w.describe(&h.Call, &step)
	if step.Kind == model.Partition {
		w = w.Clone() // it also takes messages from the others
	}
	h.w, h.lastID = w, w.lastID
	h.inbox = w.appendInbox(h.inbox[:0], step.Node, w.lastID)
}

// Local is as [World.Local] was.
func (h *Hindsight) Local(n model.Node) Local {
	if n == h.Call.Node {
		return h.Call.Local
	}
	return h.w.Local(n)
}

// Phase is as [World.Phase] was.
func (h *Hindsight) Phase(n model.Node) model.Phase { return h.Local(n).Phase }

// Inbox is as [World.Inbox] was.
func (h *Hindsight) Inbox(to model.Node) []Message {
	if to == h.Call.Node {
		return h.w.sys.arranged(slices.Clone(h.inbox))
	}
	return h.w.sys.arranged(h.w.appendInbox(nil, to, h.lastID))
}
