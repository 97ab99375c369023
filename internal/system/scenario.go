package system

import (
	"unsafe"

	"github.com/dmxcheck/dmxcheck/model"
)

// ForAnyEvent makes the test of a [Scenario] see all that happens in a step. It is put to the
// step's own event, and then to the delivery of each message that the node sent to itself.
// For such a delivery, Before has the node as it was just before it handled the message.
//
// A search does not keep what happens inside a step, so the step is run again.
func ForAnyEvent(test func(Observation) bool) func(Observation) bool {
	return func(m Observation) bool {
		if m.HasActions && len(m.Actions.ToSelf) == 0 {
			return test(m)
		}
		st, ok := m.System.idleSteppers.Get().(*Stepper)
		if !ok {
			st = m.System.NewStepper()
			st.noteMidway = true
		}
		defer m.System.idleSteppers.Put(st)
		before := m.Before
		r, _ := st.React(Call{ // the search has taken this step, so it does not fail
			Kind: m.Kind, Shared: m.Shared, Node: m.Node,
			Local: before.Local(m.Node), Message: m.Message, Timer: m.Timer,
		})
		m.Actions = r.Actions
		if test(m) {
			return true
		}
		m.Kind, m.Timer = model.Deliver, ""
		for i, message := range r.ToSelf {
			m.Message = message
			m.Before = midwayView{before, m.Node, st.midway[i]}
			if test(m) {
				return true
			}
		}
		return false
	}
}

// Observation is that of the latest step of w, which was the given call.
func (w *World) Observation(before View, c *Call) Observation {
	return Observation{
		System: w.sys, Before: before, After: w, HasActions: w.uneventful,
		Kind: c.Kind, Shared: c.Shared, Node: c.Node, Message: c.Message, Timer: c.Timer,
	}
}

// keepMidway notes the node as it is before the message to itself with this index.
func (f *frame) keepMidway(index int, vars unsafe.Pointer) {
	local := f.local
	local.Vars = Value{f.sys.protocol.vars, f.sys.protocol.vars.Copy(vars)}
	f.midway = append(f.midway[:index], local)
}

// A midwayView is a state in which one node is in the middle of a step.
type midwayView struct {
	View
	node  model.Node
	local Local
}

func (v midwayView) Local(node model.Node) Local {
	if node == v.node {
		return v.local
	}
	return v.View.Local(node)
}

func (v midwayView) Phase(node model.Node) model.Phase {
	if node == v.node {
		return v.local.Phase
	}
	return v.View.Phase(node)
}
