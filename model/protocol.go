// Package model is the vocabulary in which protocols are written: nodes,
// events, effects, clocks, networks, faults and rules.
//
// A protocol is one pure function, [Protocol.Step], over plain Go values. The
// checker keeps each node's phase, request budget and logical clock, and
// copies, compares and prints states and messages by itself.
package model

import "time"

// A Protocol is a mutual exclusion algorithm whose nodes keep variables of
// type S and exchange messages of type M.
//
// S and M may hold numbers, strings, arrays, slices, maps, pointers, interfaces
// and unexported fields, but no func, channel or pointer cycle. A field of S
// tagged `dmx:"durable"` survives a crash and restart.
//
// A protocol may also be a [Describer], [Initializer], [Validator], [Ruler],
// [Explainer] or [Prompter]. Its own exported fields tagged `opt:"name"` are its options:
//
//	Release string `opt:"release" choices:"sender,head" help:"what a RELEASE removes"`
//
// An option is a string with choices (the first, which "" stands for, is the
// default), a bool, an int, or a type that marshals to and from text. It may
// also be a positive [time.Duration], whose tag says what zero stands for:
//
//	TTL time.Duration `opt:"ttl" default:"15s" help:"how long a lease lasts"`
type Protocol[S, M any] interface {
	// Step handles one event at one node and returns the node's new variables.
	// It may change s, which is its own copy. Its result must depend on nothing
	// but its arguments and the protocol's fields.
	Step(s S, e Event[M], out Effects[M]) S
}

// A Describer names a protocol and says what it assumes.
type Describer interface {
	About() About
}

// About describes a protocol. Every field is optional.
type About struct {
	// Name defaults to the type's name: MyLock becomes my-lock.
	Name string
	// Idea is one line for listings.
	Idea string
	// Network is the one that the protocol needs; by default [Unordered].
	Network Network
	// Helpers is the number of nodes S1, S2, ... that never request.
	Helpers int
	// HelperNames says what the helpers are, such as "server": one name for all
	// of them, or one for each.
	HelperNames []string
	// Clocked makes the checker keep a Lamport clock per node. It is implied
	// when the type S or M holds a [Stamp].
	Clocked bool
	// Detector makes every node get a [Suspect] event, sooner or later, for
	// each node that crashes or leaves. A node that joins or restarts gets one
	// for each node that is down then, even one that has yet to join.
	Detector bool
	// Timed lets the protocol call [Effects.ArmFor], and be checked under a [Timing].
	Timed bool
	// Cancellable says that the protocol handles the [Cancel] event.
	Cancellable bool
	// Permits is how many nodes may be inside at once; by default one.
	Permits int
	// Shared says that a request is either shared or exclusive; see
	// [Effects.Shared]. Any number of shared holders may be inside together, but an
	// exclusive one must be alone. It cannot be combined with Permits.
	Shared bool
	// Promises lists which of "mutex", "deadlock", "starvation" and "fifo" the
	// protocol means to keep; by default all. The others are checked only when named.
	Promises []string
}

// An Initializer gives each node its first variables, which are otherwise the
// zero S. Init may send messages and arm timers. A node that joins or restarts
// begins with the same variables, but without those messages and timers.
type Initializer[S, M any] interface {
	Init(out Effects[M]) S
}

// A Validator checks a protocol's options against the number of nodes. An
// error refuses the run; warnings are shown with its results.
type Validator interface {
	Validate(nodes int) (warnings []string, err error)
}

// A Ruler is a protocol with invariants, scenarios or bounds of its own.
type Ruler[S, M any] interface {
	Rules() []Rule[S, M]
}

// An Explainer says in its own words why a node is still waiting, for the traces
// in which it waits for ever.
type Explainer[S any] interface {
	// WaitsFor completes a sentence that starts with the node's name, as "has 1 of
	// the 2 votes it needs" does. It may return "" to say nothing.
	WaitsFor(s S, self Node, nodes int) string
}

// A Prompter is a protocol that keeps a clock of its own. While fifo is
// checked, a waiting node may prompt another to request, by talking outside the
// protocol. Prompted runs just before that request, and merges into s what a
// message from the waiting node would have carried.
type Prompter[S any] interface {
	Prompted(s, by S) S
}

// Effects is how a step learns where it runs, and acts on the world. The
// checker implements it, and may add methods.
type Effects[M any] interface {
	// Self is the node that takes the step.
	Self() Node
	// N is the number of nodes P1..PN; helpers are not counted.
	N() int
	// Others is P1..PN without Self.
	Others() Set
	// Founders is P1..PN without those that only join later.
	Founders() Set
	// Phase is already Waiting while a Request is handled, and Idle for an Exit
	// or a Cancel.
	Phase() Phase
	// Shared reports whether the node's request is a shared one, from the step
	// that makes it to the step that ends it. See [About.Shared].
	Shared() bool

	// Send sends a copy of m. What a node addresses to itself never reaches the
	// network: it is handled in the same step, once the current handler returns.
	Send(to Node, m M)
	// Multicast sends m to each node of a set.
	Multicast(to Set, m M)
	// Broadcast sends m to Others.
	Broadcast(m M)
	// Enter takes a waiting node into the critical section.
	Enter()
	// StepDown makes a critical node idle, as a leader does when its lease may have
	// run out. No Exit follows.
	StepDown()
	// GiveUp makes a waiting node idle, as a try-lock does. Its request counts as
	// answered.
	GiveUp()

	// Arm sets a timer, which may then fire at any moment, once. Arming an armed
	// timer starts it afresh, so one that is reset for ever need never fire.
	Arm(timer string)
	// ArmFor is Arm for a timer that fires after d, give or take what the [Timing]
	// allows. The protocol must be [About.Timed], and d must be positive.
	ArmFor(timer string, d time.Duration)
	// Cancel disarms a timer.
	Cancel(timer string)
}
