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
	return func(seen Observation) bool {
		if seen.HasActions && len(seen.Actions.ToSelf) == 0 {
			return test(seen)
		}
		st, ok := seen.System.idleSteppers.Get().(*Stepper)
		if !ok {
			st = seen.System.NewStepper()
			st.noteMidway = true
		}
		defer seen.System.idleSteppers.Put(st)
		before := seen.Before
		r, _ := st.React(Call{ // the search has taken this step, so it does not fail
			Kind: seen.Kind, Shared: seen.Shared, Node: seen.Node,
			Local: before.Local(seen.Node), Message: seen.Message, Timer: seen.Timer,
		})
		seen.Actions = r.Actions
		if test(seen) {
			return true
		}
		seen.Kind, seen.Timer = model.Deliver, ""
		for i, message := range r.ToSelf {
			seen.Message = message
			seen.Before = midwayView{before, seen.Node, st.midway[i]}
			if test(seen) {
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
