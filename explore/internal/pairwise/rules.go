package pairwise

import (
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A rule is proved if it reads a single node, and none of that node's states or steps
// breaks it. A scenario must read the node that steps; an invariant may choose its node.

// A peephole is a [system.View] that shows one node, and notes any look beyond it.
type peephole struct {
	sys *system.System
	// node, if it is none, becomes the first that is looked at.
	node   model.Node
	local  system.Local
	beyond bool
}

func (v *peephole) Local(n model.Node) system.Local {
	if v.node == 0 {
		v.node, v.local = n, v.sys.Initial(n).Local
	}
	if n == v.node {
		return v.local
	}
	v.beyond = true
	return v.sys.Initial(n).Local
}

func (v *peephole) Phase(n model.Node) model.Phase { return v.Local(n).Phase }

func (v *peephole) Inbox(model.Node) []system.Message {
	v.beyond = true
	return nil
}

// subject returns the node that an invariant reads first, and whether it is kept in the
// initial state without reading more.
func subject(sys *system.System, invariant *system.Rule) (model.Node, bool) {
	view := &peephole{sys: sys}
	broken, err := invariant.Judge(system.Observation{System: sys, After: view})
	return view.node, !broken && err == nil && !view.beyond
}

func mayJudge(sys *system.System, rule *system.Rule) bool {
	if rule.ReadsClocks {
		return false
	}
	if rule.Role == system.Invariant {
		_, ok := subject(sys, rule)
		return ok
	}
	return true
}

// A rulebook has the goals of a confirmation, and knows which rules are lost.
type rulebook struct {
	sys   *system.System
	goals []properties.Property
	// subjects has the node that each invariant reads.
	subjects  []model.Node
	scenarios []int
	lost      []atomic.Bool
}

func newRulebook(sys *system.System, goals []properties.Property) *rulebook {
	b := &rulebook{
		sys: sys, goals: goals,
		subjects: make([]model.Node, len(goals)), lost: make([]atomic.Bool, len(goals)),
	}
	for i, goal := range goals {
		if goal.Observes.Has(properties.States) {
			b.subjects[i], _ = subject(sys, goal.Rule)
		} else if goal.Observes.Has(properties.Steps) {
			b.scenarios = append(b.scenarios, i)
		}
	}
	return b
}

func (b *rulebook) readsStatesOf(n model.Node) bool { return slices.Contains(b.subjects, n) }

func (b *rulebook) judgeState(n model.Node, l system.Local) {
	for i, subject := range b.subjects {
		if subject == n {
			view := &peephole{sys: b.sys, node: n, local: l}
			b.judge(i, system.Observation{System: b.sys, After: view}, view)
		}
	}
}

func (b *rulebook) judgeStep(c *system.Call, r *system.Reaction) {
	for _, i := range b.scenarios {
		before := &peephole{sys: b.sys, node: c.Node, local: c.Local}
		after := &peephole{sys: b.sys, node: c.Node, local: r.Local}
		b.judge(i, system.Observation{
			System: b.sys, Kind: c.Kind, Shared: c.Shared, Node: c.Node, Message: c.Message, Timer: c.Timer,
			Before: before, After: after, Actions: r.Actions, HasActions: true,
		}, before, after)
	}
}

func (b *rulebook) judge(goal int, m system.Observation, views ...*peephole) {
	if b.lost[goal].Load() {
		return
	}
	broken, err := b.goals[goal].Rule.Judge(m)
	if broken || err != nil || slices.ContainsFunc(views, func(v *peephole) bool { return v.beyond }) {
		b.lost[goal].Store(true)
		if len(b.standing()) == 0 {
			limits.Halt(errViolated)
		}
	}
}

// standing returns the goals that are not lost.
func (b *rulebook) standing() (goals []properties.Property) {
	for i, goal := range b.goals {
		if !b.lost[i].Load() {
			goals = append(goals, goal)
		}
	}
	return goals
}
