package catalog

import (
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Message is one that has been sent.
type Message struct {
	system.Message
	// Stamps are the clock values in it, if clocks are renumbered.
	Stamps StampSet
	// Fates are the inputs that consume it. The first is its delivery.
	Fates []ID
	// Tainted is whether the victim's request happened before it.
	Tainted bool

	sender int
	key    string
}

// An Input is what happens to a node, as a [system.Call] is without the node's state.
type Input struct {
	Step    system.Step
	Message ID
	Prompt  Prompt
	// Victim makes a request the one whose causal future is tainted.
	Victim bool
	// Down is for a join or restart, and TaintedDown has those of them that are tainted.
	Down, TaintedDown model.Set
}

// An Effect is what a step does beyond changing its own node.
type Effect struct {
	Input ID
	// Posts is where the parcels that it sends start in [Catalog.Posts].
	Posts ID
	// Gain and Shift take a state to its class, as in [store.Backlog.Add].
	Gain  uint32
	Shift uint16
	Kind  model.Kind
	// Node is the index of the node that steps, and Sender that of the node whose message
	// it consumes, or [Nobody].
	Node, Sender uint8
	// SleepsBelow is Node, or 0 if the step reads other nodes, and so does not commute with theirs.
	SleepsBelow uint8
	// Flags is zero for an ordinary step.
	Flags Flags
	// ClockChange is what the step does to the clocks of a timed protocol, or 0.
	ClockChange ID
	// armed is the timers that the step starts afresh.
	armed ID
}

// Nobody is the index of no node.
const Nobody = 255

// Flags mark the steps that take more than passing on their parcels.
type Flags uint8

const (
	// Fault draws on the budget of faults.
	Fault Flags = 1 << iota
	// Fails is a mistake in the protocol's code.
	Fails
	// EndsVictim ends the wait of the victim, and so the use of the run.
	EndsVictim
	// Cuts loses the messages in flight from the node.
	Cuts
	// Instant enters and steps down, so that the node is inside in no state.
	Instant
	// InstantShared goes with Instant if the request is a shared one.
	InstantShared
	// InstantOvertakes goes with Instant if the victim's request happened before it.
	InstantOvertakes
)

// A Post is a parcel for the node with some index: all the messages that one step sends
// to it. A zero Post ends a list of them.
type Post struct{ Node, Parcel ID }
