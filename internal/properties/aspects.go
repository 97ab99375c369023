package properties

// Aspects is a set of things about a system's runs. A property observes some, and a
// method that leaves out states preserves some. The method may judge the property
// only if [Aspects.Preserve] says so.
type Aspects uint8

const (
	// Holders is which nodes are inside together.
	Holders Aspects = 1 << iota
	// Deadlocks is the states in which a node waits and nothing more has to happen.
	Deadlocks
	// Cycles is the fair cycles on which a node, or an [Observer], waits for ever.
	Cycles
	// Causality is which requests happened before which. Requests may then be prompted.
	Causality
	// History is the order of all calls on the lock in one run.
	History
	// States is what an invariant reads of each state.
	States
	// Steps is what a scenario reads of each step, and of the states on both sides of it.
	Steps
	// Order is what an [Observer] remembers of the order of all steps.
	Order
)

// Has reports whether a holds any of the others.
func (a Aspects) Has(others Aspects) bool { return a&others != 0 }

// Preserve reports whether a method that keeps these aspects may judge a property.
func (a Aspects) Preserve(p Property) bool { return p.Observes&^a == 0 }

// ObservedBy returns all that some properties observe.
func ObservedBy(all ...Property) (observed Aspects) {
	for _, p := range all {
		observed |= p.Observes
	}
	return observed
}
