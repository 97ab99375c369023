package engine

import "github.com/dmxcheck/dmxcheck/model"

// A sleepSet names steps that need not be taken from a state, because the states
// that they lead to are reached another way. It skips steps, never states.
//
// Say that s was first reached from p by a step t at node j, and that u is a step
// from s at a node below j that does not consume a message from t. Then u was open
// at p too, and s·u is p·u·t. By induction, downwards on the node and then on the
// order of discovery, both (p, u) and (p·u, t) lead to visited states. In a
// breadth-first search, s·u is also found no deeper than it would have been.
//
// The low byte is j. Each other bit stands for the nodes, counted modulo 24, that
// t sent something deliverable: a message behind an older one on a FIFO channel
// opens no step. The zero sleepSet skips nothing.
type sleepSet uint32

func (s sleepSet) last() int { return int(s & 0xff) }

func receiverBit(slot int) sleepSet { return 1 << (8 + uint(slot)%24) }

// sleepAfter is the part of a step's sleep set that does not depend on its receivers.
func (s *site) sleepAfter(in *input) sleepSet {
	// These steps read other nodes, so they do not commute with theirs.
	if kind := in.step.Kind; in.prompt.given || in.victim || kind == model.Join || kind == model.Restart {
		return 0
	}
	return sleepSet(s.slot)
}
