package system

import (
	"cmp"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// Hindsight is the [View] of a World as it was one step ago. It keeps only the
// step's node and message, unless the step loses messages: otherwise it can only add some.
type Hindsight struct {
	// Call is that of the step.
	Call Call

	w      *World
	step   Step
	lastID int
}

// Note must come just before w takes the step. The view is valid from then until the next.
func (h *Hindsight) Note(w *World, step Step) {
	w.describe(&h.Call, &step)
	if _, loses := w.links.After(step.Node, step.Kind); loses {
		w = w.Clone()
	}
	h.w, h.lastID = w, w.lastID
	h.step = step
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
	inbox := h.w.appendInbox(nil, to, h.lastID)
	if to == h.step.Node && Consumes(h.step.Kind) && h.step.Kind != model.Duplicate {
		channel, _ := slices.BinarySearchFunc(inbox, h.step.Peer, func(m Message, from model.Node) int {
			return cmp.Compare(m.From, from)
		})
		inbox = slices.Insert(inbox, channel+h.step.Index, h.Call.Message)
	}
	return h.w.sys.arranged(inbox)
}
