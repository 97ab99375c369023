package system

import "github.com/dmxcheck/dmxcheck/model"

// A Runner is one node that really runs. It is a [Stepper] that keeps the node's state
// from each step to the next, and so copies neither calls nor reactions.
type Runner struct{ st *Stepper }

// NewRunner returns a node as its initialisation leaves it.
func (s *System) NewRunner(node model.Node) Runner {
	st := s.NewStepper()
	initial := s.Initial(node).Clone()
	st.batch, st.call.Node = runBatch, node
	st.local, st.sends = initial.Local, initial.Sends
	st.actions, st.running = initial.Actions, true
	return Runner{st}
}

// Take takes an enabled step. The message is the one that it consumes, or nil. The only
// error is a [*Mistake], which leaves the node as it was.
func (r Runner) Take(step *Step, m *Message) error {
	c := &r.st.call
	c.Kind, c.Timer = step.Kind, step.Timer
	c.Local, c.Shared = r.st.local, step.Shared
	c.Message = Message{}
	if m != nil {
		c.Message = *m
	}
	if mistake := r.st.react(); mistake != nil {
		r.st.local, r.st.sends = c.Local, nil
		return mistake
	}
	return nil
}

// Local is the node's state. The caller must neither change it, nor keep its variables.
func (r Runner) Local() *Local { return &r.st.local }

// Sends are those of the latest step, until the next.
func (r Runner) Sends() []Message { return r.st.sends }

// Armed are the timers that the latest step started, until the next.
func (r Runner) Armed() []Timer { return r.st.actions.Armed }
