package system

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Role says what breaking a [Rule] means.
type Role uint8

// The roles are those of Always, Never, Within, NeverInOrder and Whenever in a [model.Rule].
const (
	Invariant Role = iota + 1
	Scenario
	Bound
	InOrder
	LeadsTo
)

// A Rule is a [model.Rule] without its type parameters. One that has no valid
// Role was malformed.
type Rule struct {
	Name, Says string
	Role       Role
	Expressions
	// ByDefault is whether it is checked when no property is named.
	ByDefault bool
	// NeedsBound is whether it reads what unbounded rounds do not keep: a count of
	// requests, or a stamp's number.
	NeedsBound bool
	// ReadsClocks is whether it reads more of time than the order of stamps: a node's
	// clock, or a stamp's number.
	ReadsClocks bool
	// Broken must depend only on what it reads from its argument. Explorers
	// remember its answers by what it read, so it should read no more than it needs.
	Broken func(Observation) bool
	// Conditions take the place of Broken in the roles InOrder and LeadsTo. Each is an
	// Invariant or a Scenario that is broken where the condition is true, and Says what it is.
	Conditions []Rule

	vars, messages *plain.Shape
}

// A View is a state of the whole system. A [*World] is one.
type View interface {
	Local(model.Node) Local
	// Phase is that of Local. A rule that reads no more keeps more of the reduction.
	Phase(model.Node) model.Phase
	// Inbox is as [World.Inbox].
	Inbox(to model.Node) []Message
}

// An Observation is a state, After, and for a Scenario the step that led to it.
type Observation struct {
	System *System
	// Kind, Shared, Node, Message and Timer are those of the step's [Call].
	Kind          model.Kind
	Shared        bool
	Node          model.Node
	Message       Message
	Timer         string
	Before, After View
	// Actions are those of the whole step. [ForAnyEvent] fills them in, unless HasActions is set.
	Actions    Actions
	HasActions bool
}

// Judge reports whether the rule is broken. Its only error is a [*Mistake].
func (r Rule) Judge(seen Observation) (broken bool, err error) {
	seen.System.watchdog.rulesBegun.Add(1)
	defer func() {
		seen.System.watchdog.rulesEnded.Add(1)
		if cause := recover(); cause != nil {
			err = &Mistake{fmt.Sprintf("rule %q", r.Name), describePanic(cause)}
		}
	}()
	return r.Broken(seen), nil
}

// RuleOf wraps a rule.
func RuleOf[S, M any](r model.Rule[S, M]) Rule {
	rule := Rule{
		Name: r.Name, Says: r.Says,
		vars: plain.ShapeOf(reflect.TypeFor[S]()), messages: plain.ShapeOf(reflect.TypeFor[M]()),
	}
	leadsTo := r.Whenever != nil && r.Eventually != nil
	isNil := func(test func(model.Transition[S, M]) bool) bool { return test == nil }
	condition := func(says string, test func(model.Transition[S, M]) bool) Rule {
		return Rule{Name: r.Name, Says: says, Role: Scenario, Broken: stepTest(test)}
	}
	switch {
	case bit(r.Always != nil)+bit(r.Never != nil)+bit(r.Within != nil)+bit(len(r.NeverInOrder) > 0)+bit(leadsTo) != 1:
	case (r.Whenever == nil) != (r.Eventually == nil) || slices.ContainsFunc(r.NeverInOrder, isNil):
	case r.Always != nil:
		rule.Role, rule.ByDefault = Invariant, true
		rule.Broken = detectingStampReads(func(seen Observation) bool {
			return !r.Always(typedView[S, M]{seen.System, seen.After})
		})
	case r.Within != nil:
		rule.Role = Bound
		rule.Broken = detectingStampReads(func(seen Observation) bool {
			return !r.Within(typedView[S, M]{seen.System, seen.After})
		})
	case r.Never != nil:
		rule.Role, rule.Broken = Scenario, stepTest(r.Never)
	case leadsTo:
		rule.Role, rule.ByDefault = LeadsTo, true
		rule.Conditions = []Rule{condition("its Whenever", r.Whenever), condition("its Eventually", r.Eventually)}
	default:
		rule.Role = InOrder
		for i, test := range r.NeverInOrder {
			rule.Conditions = append(rule.Conditions, condition(fmt.Sprint("its condition ", i+1), test))
		}
	}
	return rule
}

func stepTest[S, M any](test func(model.Transition[S, M]) bool) func(Observation) bool {
	return ForAnyEvent(detectingStampReads(func(seen Observation) bool {
		timestamp := 0
		if seen.Kind == model.Request {
			timestamp = seen.After.Local(seen.Node).Clock
		}
		return test(model.Transition[S, M]{
			Node: seen.Node, Event: eventOf[M](seen.Kind, seen.Node, seen.Message, seen.Timer, timestamp),
			Before: typedView[S, M]{seen.System, seen.Before}, After: typedView[S, M]{seen.System, seen.After},
		})
	}))
}

type typedView[S, M any] struct {
	sys  *System
	view View
}

func (v typedView[S, M]) Nodes() model.Set               { return model.SetOf(v.sys.nodes...) }
func (v typedView[S, M]) Phase(n model.Node) model.Phase { return v.view.Phase(v.existing(n)) }
func (v typedView[S, M]) Shared(n model.Node) bool       { return v.view.Local(v.existing(n)).Shared }
func (v typedView[S, M]) Vars(n model.Node) S            { return copyOut[S](v.view.Local(v.existing(n)).Vars) }

func (v typedView[S, M]) InFlight(to model.Node) (events []model.Event[M]) {
	for _, m := range v.view.Inbox(v.existing(to)) {
		if !m.IsNotice() {
			events = append(events, eventOf[M](model.Deliver, to, m, "", 0))
		}
	}
	return events
}

func (v typedView[S, M]) existing(n model.Node) model.Node {
	if !v.sys.Has(n) {
		misuse("looks at %v, but there is no such node", n)
	}
	return n
}
