package catalog

import (
	"encoding/binary"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Tracking is what a search adds to the state in order to judge fifo.
type Tracking uint8

const (
	// Plain adds nothing, and has no prompts.
	Plain Tracking = iota
	// Causes judges fifo exactly. Any one request of a run may be chosen as the
	// victim, and all that it happens before is tainted. Once the victim's wait ends
	// the run is dropped: its twin with no victim goes on.
	Causes
	// Stamps can only prove fifo. A request that happens before another has the
	// smaller timestamp, since the checker keeps the clocks. So fifo holds if no
	// node is ever inside while one with a smaller timestamp waits or is inside.
	Stamps
	// LooseStamps is Stamps with more prompts: a request may take any clock value
	// up to that of a node that is not idle. No absorbed delivery disables such a prompt
	// or ends such a disorder, so the reduction applies.
	LooseStamps
)

// A Note is what [Tracking] knows of a node.
type Note struct {
	Victim, Tainted bool
	// Later is whether the victim's request happened before the node's own.
	Later bool
	// Asked is the timestamp of the node's request.
	Asked int
}

func (n Note) appendKey(key []byte) []byte {
	return binary.AppendUvarint(intern.AppendFlags(key, n.Victim, n.Tainted, n.Later), uint64(n.Asked))
}

// progress never falls, as no run goes on once its victim's wait ends.
func (n Note) progress() int {
	switch {
	case n.Victim:
		return 2
	case n.Tainted:
		return 1
	}
	return 0
}

// in forgets the node's request if it has none in some phase.
func (n Note) in(phase model.Phase) Note {
	if phase != model.Waiting && phase != model.Critical {
		n.Later, n.Asked = false, 0
	}
	return n
}

// A Prompt is what a waiting node passes on to one that then requests.
type Prompt struct {
	Given   bool
	Tainted bool
	Clock   int
	Vars    system.Value
}

// noteDuring returns what is known of a node once it has taken in an input.
func (c *Catalog) noteDuring(n Note, in *Input, clock int) Note {
	if in.Message != 0 && in.Step.Kind != model.Drop {
		n.Tainted = n.Tainted || c.messages.At(in.Message).Tainted
	}
	switch {
	case in.Step.Kind != model.Request:
	case c.Tracking == Causes:
		n.Later = n.Tainted || in.Prompt.Tainted
		n.Victim, n.Tainted = in.Victim, n.Later || in.Victim
	case c.Tracking != Plain:
		n.Asked = clock
	}
	return n
}
