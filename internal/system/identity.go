package system

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
)

// Renumbered returns w, or where the system [System.Renumbers], a clone whose
// clock values are those by which states are compared.
func (w *World) Renumbered() *World {
	if !w.sys.Renumbers() {
		return w
	}
	slowest := math.MaxInt32
	for _, l := range w.locals {
		if !l.GoneForGood() {
			slowest = min(slowest, l.Clock)
		}
	}
	var inUse []int
	c := w.Clone()
	c.renumber(collect(&inUse))
	c.renumber(Squeeze(inUse, slowest))
	return c
}

func (w *World) renumber(r Renumbering) {
	for i, l := range w.locals {
		w.locals[i] = l.Renumbered(r)
	}
	for _, channel := range w.channels {
		for i, e := range channel {
			channel[i].Message = e.Renumbered(r)
		}
	}
}

// Inbox lists the messages on their way to a node, by sender. Where the network
// keeps no order, theirs depends on their content alone.
func (w *World) Inbox(to model.Node) []Message {
	return w.sys.arranged(w.appendInbox(nil, to, w.lastID))
}

// appendInbox leaves out the messages that were sent after the one with lastID.
func (w *World) appendInbox(inbox []Message, to model.Node, lastID int) []Message {
	for _, from := range w.sys.nodes {
		for _, e := range w.Channel(from, to) {
			if e.ID <= lastID {
				inbox = append(inbox, e.Message)
			}
		}
	}
	return inbox
}

func (s *System) arranged(inbox []Message) []Message {
	if !s.KeepsOrder() {
		slices.SortFunc(inbox, func(a, b Message) int { return bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) })
	}
	return inbox
}

// Order returns what a causal network must remember of the run so far.
func (w *World) Order() *Causality {
	order := w.causality.Clone()
	order.Compact()
	return order
}

// Fingerprint is equal for two worlds only if they are in the same state.
func (w *World) Fingerprint() string {
	w = w.Renumbered()
	key := binary.AppendUvarint(nil, uint64(w.unused))
	for i, node := range w.sys.nodes {
		inbox := w.Inbox(node)
		key = binary.AppendUvarint(w.locals[i].AppendKey(key), uint64(len(inbox)))
		for _, m := range inbox {
			key = m.AppendKey(key)
		}
	}
	if w.sys.settings.Network == model.Causal {
		key = w.Order().AppendKey(key)
	}
	if w.clocks != nil {
		key = w.clocks.AppendKey(key)
	}
	return string(key)
}
