package system

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

// maxSends ends a step that would send for ever.
const maxSends = 10_000

// A frame is a step in progress, and the part of [model.Effects] that needs no
// type parameters.
type frame struct {
	sys     *System
	call    Call
	local   Local
	sends   []Message
	actions Actions
	copier  plain.Copier
	// midway has, if noteMidway is set, the node as it was before each of its messages to itself.
	midway     []Local
	noteMidway bool
	// batch is how many values are allocated at once.
	batch int
	// running is set for a [Runner], which no Guard watches and whose old states nobody keeps.
	running bool
}

func (f *frame) Self() model.Node    { return f.call.Node }
func (f *frame) N() int              { return f.sys.settings.Nodes }
func (f *frame) Founders() model.Set { return f.sys.founders }
func (f *frame) Phase() model.Phase  { return f.local.Phase }
func (f *frame) Shared() bool        { return f.local.Shared }

func (f *frame) Others() model.Set { return f.sys.others[f.call.Node] }

func (f *frame) Enter() {
	switch f.local.Phase {
	case model.Waiting:
		f.local.Phase, f.actions.Entered = model.Critical, true
	case model.Critical:
		misuse("enters the critical section while it is already inside")
	default:
		misuse("enters the critical section without a request")
	}
}

func (f *frame) StepDown() {
	if f.local.Phase != model.Critical {
		misuse("steps down while it is %v, not inside", f.local.Phase)
	}
	f.local.Phase, f.actions.SteppedDown = model.Idle, true
}

func (f *frame) GiveUp() {
	if f.local.Phase != model.Waiting {
		misuse("gives up while it is %v, not waiting", f.local.Phase)
	}
	f.local.Phase, f.actions.GaveUp = model.Idle, true
}

func (f *frame) Arm(timer string) { f.arm(Timer{Name: timer}) }

func (f *frame) ArmFor(timer string, d time.Duration) {
	switch {
	case !f.sys.about.Timed:
		misuse("arms timer %q for a duration, but its About does not say Timed", timer)
	case d <= 0:
		misuse("arms timer %q for %v, but a duration must be positive", timer, d)
	}
	f.arm(Timer{timer, d})
}

func (f *frame) arm(timer Timer) {
	i, armed := findTimer(f.local.Timers, timer.Name)
	if !armed {
		f.local.Timers = slices.Insert(slices.Clip(f.local.Timers), i, timer)
	} else if f.local.Timers[i] != timer {
		f.local.Timers = slices.Clone(f.local.Timers)
		f.local.Timers[i] = timer
	}
	i, armed = findTimer(f.actions.Armed, timer.Name)
	if armed {
		f.actions.Armed[i] = timer
	} else {
		f.actions.Armed = slices.Insert(f.actions.Armed, i, timer)
	}
}

func (f *frame) Cancel(timer string) {
	if i, armed := findTimer(f.local.Timers, timer); armed {
		f.local.Timers = slices.Concat(f.local.Timers[:i], f.local.Timers[i+1:])
	}
	if i, armed := findTimer(f.actions.Armed, timer); armed {
		f.actions.Armed = slices.Delete(f.actions.Armed, i, i+1)
	}
}

func findTimer(sorted []Timer, name string) (int, bool) {
	return slices.BinarySearchFunc(sorted, name, func(t Timer, name string) int {
		return strings.Compare(t.Name, name)
	})
}

func (f *frame) post(to model.Node, body Value) {
	switch {
	case !f.sys.Has(to):
		misuse("sends %s to %v, but there is no such node%s", Message{Body: body}.Text(), to, f.sys.whyAbsent(to))
	case len(f.sends)+len(f.actions.ToSelf) >= maxSends:
		misuse("sends messages without end, such as %s to %v", Message{Body: body}.Text(), to)
	case to == f.call.Node:
		f.actions.ToSelf = append(f.actions.ToSelf, Message{From: to, To: to, Stamp: f.local.Clock, Body: body})
	default:
		// A whole Message would be built aside and then copied, which is slow.
		f.sends = append(f.sends, Message{})
		m := &f.sends[len(f.sends)-1]
		m.From, m.To = f.call.Node, to
		m.Stamp, m.Body = f.local.Clock, body
	}
}

// A handler runs the protocol's code for the call in its frame.
type handler interface {
	handle()
	// recycle reuses the memory of earlier states and messages.
	recycle()
}

type effects[S, M any] struct {
	*frame
	protocol model.Protocol[S, M]
	states   stock[S]
	bodies   stock[M]
	turns    *[2]S // the two states that a Runner uses in turn
	event    model.Event[M]
}

func (e *effects[S, M]) Send(to model.Node, m M) { e.post(to, e.seal(m)) }
func (e *effects[S, M]) Broadcast(m M)           { e.Multicast(e.Others(), m) }

func (e *effects[S, M]) Multicast(to model.Set, m M) {
	body := e.seal(m)
	for node := range to.All() {
		e.post(node, body)
	}
}

func (e *effects[S, M]) seal(m M) Value {
	stored := &e.bodies.take(1, e.batch)[0]
	*stored = m
	body := Value{e.sys.protocol.messages, unsafe.Pointer(stored)}
	if err := e.copier.Seal(body.shape, body.at, e.sys.about.Clocked); err != nil {
		misuse("sends a message that cannot be copied: %v", err)
	}
	return body
}

func (e *effects[S, M]) handle() {
	shape, c := e.sys.protocol.vars, &e.call
	vars := e.newState()
	if c.Kind == 0 {
		if initializer, ok := e.protocol.(model.Initializer[S, M]); ok {
			*vars = initializer.Init(e)
		}
	} else {
		*vars = *(*S)(e.local.Vars.at)
		e.copier.Detach(shape, unsafe.Pointer(vars))
		if c.Prompter != nil && e.sys.protocol.prompter {
			*vars = e.protocol.(model.Prompter[S]).Prompted(*vars, copyOut[S](c.Prompter.Vars))
		}
		e.step(vars, c.Kind, &c.Message, c.Timer)
	}
	for i := 0; i < len(e.actions.ToSelf); i++ { //nolint:intrange // the handlers add to it
		if e.noteMidway {
			e.keepMidway(i, unsafe.Pointer(vars))
		}
		e.step(vars, model.Deliver, &e.actions.ToSelf[i], "")
	}
	if err := e.copier.Vet(shape, unsafe.Pointer(vars), e.sys.about.Clocked); err != nil {
		misuse("returns a state that cannot be copied: %v", err)
	}
	e.local.Vars = Value{shape, unsafe.Pointer(vars)}
}

func (e *effects[S, M]) recycle() {
	e.states.recycle(1)
	e.bodies.recycle(1)
}

func (e *effects[S, M]) newState() *S {
	if !e.running {
		return &e.states.take(1, e.batch)[0]
	}
	if e.turns == nil {
		e.turns = new([2]S)
	}
	if e.local.Vars.at == unsafe.Pointer(&e.turns[0]) {
		return &e.turns[1]
	}
	return &e.turns[0]
}

// step calls the protocol's Step.
func (e *effects[S, M]) step(vars *S, kind model.Kind, m *Message, timer string) {
	e.event = model.Event[M]{}
	fillEvent(&e.event, kind, e.call.Node, m, timer, e.local.Clock)
	e.copier.Detach(e.sys.protocol.messages, unsafe.Pointer(&e.event.Msg))
	*vars = e.protocol.Step(*vars, e.event, e)
}

// eventOf is a step as the protocol sees it. Only a Request needs its timestamp.
func eventOf[M any](kind model.Kind, node model.Node, m Message, timer string, timestamp int) (e model.Event[M]) {
	fillEvent(&e, kind, node, &m, timer, timestamp)
	if m.Body.at != nil {
		m.Body.shape.Detach(unsafe.Pointer(&e.Msg))
	}
	return e
}

// fillEvent leaves it to the caller to detach the message.
func fillEvent[M any](e *model.Event[M], kind model.Kind, node model.Node, m *Message, timer string, timestamp int) {
	e.Kind, e.From = kind, node
	e.Timer = timer
	switch kind {
	case model.Request:
		e.Stamp = model.Stamp(clock.At(timestamp))
	case model.Suspect, model.FalseAlarm:
		e.Kind, e.From = model.Suspect, m.From
	case model.Duplicate:
		e.Kind = model.Deliver
		fallthrough
	case model.Deliver, model.Drop:
		e.From, e.Stamp = m.From, model.Stamp(clock.At(m.Stamp))
		e.Msg = *(*M)(m.Body.at)
	}
}

// whyAbsent points to the declaration that a protocol with a server tends to forget.
func (s *System) whyAbsent(node model.Node) string {
	if !node.IsHelper() {
		return ""
	}
	return fmt.Sprintf(": About.Helpers is %d", s.about.Helpers)
}
