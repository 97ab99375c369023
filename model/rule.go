package model

// A Rule is a property of one's own, or a bound. It sets exactly one of Always, Never,
// NeverInOrder, Whenever with Eventually, and Within. Like a step, each function must
// depend on nothing but its argument.
type Rule[S, M any] struct {
	// Name selects the rule, as "mutex" does a built-in property.
	Name string
	// Says is what is true as long as the rule is kept.
	Says string

	// Always makes the rule an invariant: it is violated in a state for which
	// this is false. Invariants are checked by default.
	Always func(View[S, M]) bool
	// Never makes the rule a scenario: it is violated by a step for which this
	// is true. A protocol's own scenarios are checked only when named.
	Never func(Transition[S, M]) bool
	// NeverInOrder is a scenario of up to 32 steps: it is violated by a run in which
	// each of these is true of a step, each at a later step than the one before.
	NeverInOrder []func(Transition[S, M]) bool
	// Whenever and Eventually ask that on every fair run, each step for which the first
	// is true is followed, at that step or a later one, by one for which the second is.
	// Such rules are checked by default.
	Whenever, Eventually func(Transition[S, M]) bool
	// Within makes the rule a bound: a state for which this is false is neither
	// counted, judged nor followed. Every verdict then names the bound.
	Within func(View[S, M]) bool
}

// A View is a state of the whole system. The checker implements it, and may
// add methods.
type View[S, M any] interface {
	// Nodes includes the helpers.
	Nodes() Set
	Phase(Node) Phase
	// Shared reports whether a node waits or is inside on a shared request.
	Shared(Node) bool
	Vars(Node) S
	// InFlight lists the deliveries that await a node, by sender, and on a
	// network that keeps order, oldest first.
	InFlight(to Node) []Event[M]
}

// A Transition is one step of the system. A step in which a node sends messages to
// itself has one more Transition for the delivery of each. Its Before has that node as
// it was just before the message, and its After is the end of the whole step.
type Transition[S, M any] struct {
	// Node takes the step.
	Node Node
	// Event is as the protocol sees it; or its Kind is Crash, Drop,
	// Partition or Heal.
	Event         Event[M]
	Before, After View[S, M]
}
