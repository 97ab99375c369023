package space

import "slices"

// A sleepSet names steps that need not be taken from a state, because the states that
// they lead to are reached another way. It skips steps, never states.
//
// Say that a state was first reached by a step at P3. A step from it at P1 was open
// before that too, unless it consumes a message which P3 has just sent. The search takes
// the two in the other order, so it can skip this one.
//
// In general, let s be first reached from p by a step t at node j, and let u be a step
// from s at a node below j that consumes nothing from t. Then s·u is p·u·t. By induction,
// downwards on the node and then on the order of discovery, both (p, u) and (p·u, t) lead
// to visited states. In a breadth-first search, s·u is also found no deeper.
//
// The low byte is j. Each other bit stands for the nodes, counted modulo 24, that
// t sent something deliverable: a message behind an older one on a FIFO channel
// opens no step. The zero sleepSet skips nothing.
type sleepSet = uint32

func lastToStep(s sleepSet) int { return int(s & 0xff) }

func receiverBit(node ID) sleepSet { return 1 << (8 + node%24) }

// MaySleep reports whether steps at different nodes commute, as sleep sets need.
// A partition at one node takes messages from the others.
func (sp *Space) MaySleep() bool {
	partitions := sp.Sys.Settings().Faults.Partitions > 0
	return sp.Absorber == nil && !partitions && !slices.ContainsFunc(sp.slots, slot.everyStep)
}
