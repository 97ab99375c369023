package system

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Call is a node's situation and what happens to it: all that a step may
// depend on. With no Kind, it initialises the node.
type Call struct {
	Kind model.Kind
	// Shared is the mode of a Request.
	Shared bool
	Node   model.Node
	Local  Local
	// Message is the one consumed. For a FalseAlarm, its From is the suspect.
	Message Message
	Timer   string
	// Prompter is the waiting node that prompts a Request, or nil. Only its clock
	// matters, and its variables if the protocol is a [model.Prompter].
	Prompter *Local
	// Down is, for a Join or Restart, the nodes that are down.
	Down model.Set
}

// AppendCallKey appends bytes that are equal only for calls with the same outcome.
func (s *System) AppendCallKey(dst []byte, c Call) []byte {
	dst = c.Message.AppendKey(c.Local.AppendKey(append(dst, byte(c.Kind), bit(c.Shared), byte(c.Node))))
	dst = plain.AppendString(dst, c.Timer+c.Down.String())
	if c.Prompter != nil && c.Prompter.Clock > c.Local.Clock {
		dst = binary.AppendUvarint(dst, uint64(c.Prompter.Clock))
	}
	if c.Prompter != nil && s.protocol.prompter {
		dst = c.Prompter.Vars.AppendKeyUnder(dst, nil)
	}
	return dst
}

// A Reaction is the outcome of a [Call]. Its slices are valid until the Stepper's
// next call.
type Reaction struct {
	Local Local
	// Sends includes the messages that the [Links] will lose.
	Sends []Message
	Actions
}

// Actions are what a step did that the node's new state does not show.
type Actions struct {
	// Armed are the timers that the step started, or started afresh, and left
	// armed. They are sorted by name.
	Armed []Timer
	// ToSelf are the messages that the node sent to itself, in the order handled.
	ToSelf []Message
	// A node that has both Entered and SteppedDown was inside for an instant, which
	// counts for mutex and fifo.
	Entered, SteppedDown, GaveUp bool
}

func (a *Actions) reset() {
	a.Armed, a.ToSelf = a.Armed[:0], a.ToSelf[:0]
	a.Entered = false
	a.SteppedDown, a.GaveUp = false, false
}

// Rearms reports whether the step started a timer afresh. To fairness, that is as
// good as its firing.
func (a Actions) Rearms(timer string) bool {
	_, armed := findTimer(a.Armed, timer)
	return armed
}

// Clone returns a Reaction that stays valid.
func (r Reaction) Clone() Reaction {
	r.Sends = slices.Clone(r.Sends)
	r.Armed = slices.Clone(r.Armed)
	r.ToSelf = slices.Clone(r.ToSelf)
	return r
}

func (r *Reaction) appendKey(dst []byte, renumber Renumbering) []byte {
	dst = append(appendTimers(r.Local.AppendKeyUnder(dst, renumber), r.Armed), bit(r.Entered))
	for i := range r.ToSelf {
		dst = r.ToSelf[i].AppendKeyUnder(dst, renumber)
	}
	for i := range r.Sends {
		dst = r.Sends[i].AppendKeyUnder(dst, renumber)
	}
	return dst
}

// A Stepper runs single steps of single nodes, on one goroutine at a time.
type Stepper struct {
	frame
	handler handler
	// calls is odd while the protocol's code runs. The watchdog reads it.
	calls atomic.Uint64

	verifier
}

// NewStepper returns a Stepper that [Guard] watches.
func (s *System) NewStepper() *Stepper {
	st := &Stepper{frame: frame{sys: s}}
	st.handler = s.protocol.newHandler(s.protocol.value, &st.frame)
	s.watchdog.add(st)
	return st
}

// React takes one step, which must be enabled. Its only error is a [*Mistake].
func (st *Stepper) React(c Call) (Reaction, error) {
	st.call = c
	if mistake := st.react(); mistake != nil {
		return Reaction{}, mistake
	}
	return st.reaction(), nil
}

// reactOnce runs the call in the frame, and leaves the reaction there.
func (st *Stepper) reactOnce() *Mistake {
	c := &st.call
	st.copier.Reset()
	if known := st.sys.knownMistake(c); known != nil {
		return known
	}
	st.local, st.sends = c.Local, st.sends[:0]
	st.actions.reset()
	if fault := faultOf[c.Kind]; fault != nil && fault.strike != nil {
		fault.strike(st)
		return nil
	}
	switch c.Kind {
	case model.Heal:
		st.local.Cut = false
		return nil
	case model.Request:
		st.request()
	case model.Deliver, model.Duplicate:
		st.local.Clock = max(st.local.Clock, c.Message.Stamp)
	case model.Exit, model.Cancel:
		st.local.Phase = model.Idle
	case model.Timer:
		st.Cancel(c.Timer)
	case model.Join, model.Restart:
		st.comeUp()
	}
	if mistake := st.runProtocol(); mistake != nil {
		return mistake
	}
	if st.local.Phase == model.Idle {
		st.local.Shared = false
	}
	if c.Kind == model.Leave {
		st.goDown()
	}
	return nil
}

func (st *Stepper) runProtocol() (mistake *Mistake) {
	st.countCall()
	returned := false
	defer func() {
		if cause := recover(); cause != nil {
			mistake = st.call.blame(describePanic(cause))
		} else if !returned {
			select {} // runtime.Goexit would take a part of the search with it; leave it to Guard
		}
		st.countCall()
	}()
	st.handler.handle()
	returned = true
	return nil
}

func (st *Stepper) countCall() {
	if !st.running {
		st.calls.Add(1)
	}
}

func (st *Stepper) request() {
	s, l := st.sys, &st.local
	l.Phase, l.Shared = model.Waiting, st.call.Shared
	if s.rounds[s.Index(st.call.Node)] != model.Unbounded {
		l.Requests++
	} else if s.settings.CrashIdleOnly {
		l.Requests = 1
	}
	if st.call.Prompter != nil {
		l.Clock = max(l.Clock, st.call.Prompter.Clock)
	}
	if s.about.Clocked {
		l.Clock++
	}
}

// noVars are those of a node that is down.
func (s *System) noVars() Value { return Value{s.protocol.vars, s.protocol.vars.Zero()} }

func (st *Stepper) goDown() {
	s, before := st.sys, st.local
	st.local = Local{Phase: model.Down, Cut: before.Cut, Vars: s.noVars()}
	st.actions.Armed = st.actions.Armed[:0]
	if st.call.Kind == model.Crash && s.allows(model.Restart) {
		st.local.Returns, st.local.Requests = model.Restart, before.Requests
		st.local.Vars.at = s.protocol.vars.Durable(nil, before.Vars.at)
	}
	for _, peer := range s.nodes {
		if s.about.Detector && peer != st.call.Node {
			st.sends = append(st.sends, Message{From: st.call.Node, To: peer})
		}
	}
}

func (st *Stepper) comeUp() {
	s, c := st.sys, &st.call
	st.local = Local{Vars: s.initial[s.Index(c.Node)].Local.Vars, Requests: c.Local.Requests, Cut: c.Local.Cut}
	if c.Kind == model.Restart {
		st.local.Vars.at = s.protocol.vars.Durable(st.local.Vars.at, c.Local.Vars.at)
	}
	// Notices that were sent while the node was away never reached it.
	for peer := range c.Down.All() {
		if s.about.Detector && peer != c.Node {
			st.sends = append(st.sends, Message{From: peer, To: c.Node})
		}
	}
}
