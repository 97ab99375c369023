package counterexamples

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Mistake stands as the Property of a trace whose last step is a fault in the
// protocol's code, such as a panic.
const Mistake = "mistake"

// A Trace is a run in words. It can be read and drawn without the protocol's code.
type Trace struct {
	Format int `json:"format"`
	// Tool is the release that wrote the trace.
	Tool     string `json:"tool"`
	Protocol string `json:"protocol"`
	// Package is the Go package of the protocol, which tells it from others of its name.
	Package  string            `json:"package"`
	Options  map[string]string `json:"options,omitempty"`
	Settings model.Settings    `json:"settings"`
	// Needs is the network that the protocol declares, if the run used another.
	Needs model.Network `json:"needs,omitzero"`
	// Timed is whether the protocol's timers have durations. Each step then has a time.
	Timed bool `json:"timed,omitempty"`
	// Permits is how many nodes may be inside at once, if that is more than one.
	Permits int `json:"permits,omitempty"`
	// Bounds names the rules that the run had to stay within.
	Bounds []string `json:"bounds,omitempty"`
	// IgnoresBounds is whether the protocol's own bounds were left out.
	IgnoresBounds bool `json:"ignores_bounds,omitempty"`
	// Property is the one violated. It is empty for a run that is only a run.
	Property string `json:"property,omitempty"`
	// Checking, in a [Mistake], is the protocol's rule that was being checked, if any.
	Checking string `json:"checking,omitempty"`
	// Find is the expression of -find, if that is what was being checked.
	Find string `json:"find,omitempty"`
	// Then, Whenever and Eventually are those of the flags with these names.
	Then       []string `json:"then,omitempty"`
	Whenever   string   `json:"whenever,omitempty"`
	Eventually string   `json:"eventually,omitempty"`
	// Says is what would be true if the property held.
	Says string `json:"says,omitempty"`
	// Shortest is true only if no shorter trace violates the property.
	Shortest bool `json:"shortest"`
	// ByHand is whether a person chose the steps, so that no search could find them again.
	ByHand bool `json:"by_hand,omitempty"`
	// Explanation says, a sentence a line, why the run is wrong.
	Explanation []string `json:"explanation,omitempty"`

	// Nodes and Sends are the state before the first step.
	Nodes []NodeState `json:"nodes"`
	Sends []Message   `json:"sends,omitempty"`
	Steps []Step      `json:"steps"`
	// Cycle is the number of steps at the end that repeat for ever.
	Cycle int `json:"cycle,omitempty"`
}

// A Step is one step of a [Trace].
type Step struct {
	// Text, such as "P3 <- P1  REQUEST ts=1", fits no other step that could have happened.
	Text string `json:"text"`
	// At is the time since the start, in a trace that is Timed.
	At Time `json:"at,omitzero"`
	// Kind is the name of a [model.Kind].
	Kind string     `json:"kind"`
	Node model.Node `json:"node"`
	// Peer is the sender of the message, the node suspected, or the prompter.
	Peer model.Node `json:"peer,omitzero"`
	// Message is the ID of the one delivered, lost or duplicated.
	Message int `json:"message,omitempty"`
	// Timer is the name of the one that fires.
	Timer string    `json:"timer,omitempty"`
	Sends []Message `json:"sends,omitempty"`
	// ToSelf is what the node sent to itself, and so handled within the step, in that order.
	ToSelf []string `json:"to_self,omitempty"`
	// SteppedDown and GaveUp are whether the protocol ended the node's hold or its wait.
	SteppedDown bool `json:"stepped_down,omitempty"`
	GaveUp      bool `json:"gave_up,omitempty"`
	// After is the node once the step is over.
	After NodeState `json:"after"`
	// Failed marks the last step of a [Mistake] if it did not finish, and so changed nothing.
	Failed bool `json:"failed,omitempty"`
}

// A NodeState is one node at one moment.
type NodeState struct {
	Node model.Node `json:"node"`
	// Role, in [Trace.Nodes], is what the protocol calls a helper, such as "server".
	Role string `json:"role,omitempty"`
	// Phase is the name of a [model.Phase].
	Phase string `json:"phase"`
	// Shared is whether the node waits or is inside on a shared request.
	Shared bool `json:"shared,omitempty"`
	// Cut is whether a partition has cut the node off from the others.
	Cut bool `json:"cut,omitempty"`
	// Waits is what the protocol says of a waiting node, such as "has 1 of the 2 votes it needs".
	Waits string `json:"waits,omitempty"`
	Clock int    `json:"clock,omitempty"`
	// Timers names all that are running, and Armed has those that were started just now.
	Timers []string   `json:"timers,omitempty"`
	Armed  []Timer    `json:"armed,omitempty"`
	Vars   []Variable `json:"vars,omitempty"`
}

// A Timer is one that a node has armed.
type Timer struct {
	Name string `json:"name"`
	// For is 0 if the timer may fire at any moment.
	For Time `json:"for,omitzero"`
}

// A Variable is one field of a node's state.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Zero is whether it holds the zero value of its type.
	Zero bool `json:"zero,omitempty"`
}

// A Message is one that a step sent. It vanishes if, then or before it is delivered,
// its receiver is down or either end is cut off.
type Message struct {
	ID    int        `json:"id"`
	From  model.Node `json:"from"`
	To    model.Node `json:"to"`
	Text  string     `json:"text"`
	Stamp int        `json:"stamp,omitempty"`
	// Notice marks the failure detector's report that From is down.
	Notice bool `json:"notice,omitempty"`
}

// Final returns the nodes as the last step leaves them.
func (t *Trace) Final() []NodeState {
	nodes := slices.Clone(t.Nodes)
	for _, step := range t.Steps {
		nodes[t.Index(step.Node)] = step.After
	}
	return nodes
}

// Index is a node's place in Nodes.
func (t *Trace) Index(node model.Node) int {
	if node.IsHelper() {
		return t.Settings.Nodes + int(node-model.Helper(1))
	}
	return int(node) - 1
}

var kinds = system.Kinds()

// Event is the step's Kind as a value, or zero if it names none.
func (s Step) Event() model.Kind {
	for _, kind := range kinds {
		if s.Kind == kind.String() {
			return kind
		}
	}
	return 0
}

// IsPrompted reports whether the step is a request that its Peer prompts.
func (s Step) IsPrompted() bool { return s.Peer != 0 && s.Event() == model.Request }

// Is reports whether the node is in this phase.
func (n NodeState) Is(phase model.Phase) bool { return n.Phase == phase.String() }
