package system

import (
	"encoding/binary"
	"slices"
	"time"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Value is a node's variables or the body of a message. It never changes.
type Value struct {
	shape *plain.Shape
	at    unsafe.Pointer
}

// A Field is one of a node's variables, as text.
type Field = plain.Field

// Fields prints each variable.
func (v Value) Fields() []Field { return v.shape.Fields(v.at) }

// Variables prints a node's variables as a trace shows them.
func (v Value) Variables() []Field { return v.shape.Variables(v.at) }

// Data takes the value apart.
func (v Value) Data() plain.Datum { return v.shape.Data(v.at) }

// AppendKeyUnder appends bytes that are equal only for Values that are equal once
// renumbered. It makes no copy, and a nil Renumbering changes nothing.
func (v Value) AppendKeyUnder(dst []byte, renumber Renumbering) []byte {
	if v.at == nil {
		return append(dst, 0)
	}
	return v.shape.AppendRestamped(append(dst, 1), v.at, renumber)
}

func (v Value) restamp(renumber Renumbering) Value {
	if v.at != nil {
		v.at = v.shape.Restamp(v.at, renumber)
	}
	return v
}

// copyOut returns a copy of v that the protocol is free to change.
func copyOut[T any](v Value) T {
	if v.shape.Flat() {
		return *(*T)(v.at)
	}
	copied := *(*T)(v.at)
	v.shape.Detach(unsafe.Pointer(&copied))
	return copied
}

// Local is everything about one node but the messages on their way to it.
type Local struct {
	Vars Value
	// Timers are the armed ones, sorted by name. The slice never changes.
	Timers []Timer
	// Requests counts those made, as far as anything depends on the count.
	Requests int
	Clock    int
	Phase    model.Phase
	// Returns is the step, Join or Restart, that may bring back a node that is down.
	Returns model.Kind
	// Shared is whether the node waits or is inside on a shared request.
	Shared bool
	// Cut is whether a partition has cut the node off. It outlasts a crash.
	Cut bool
}

// A Timer is an armed one.
type Timer struct {
	Name string
	// For is its duration, or 0 if it may fire at any moment.
	For time.Duration
}

// Obliged reports whether the node has an [Obligatory] step that needs no message.
func (l Local) Obliged() bool { return l.Phase == model.Critical || len(l.Timers) > 0 || l.mayHeal() }

// A cut does not heal while its node is down: nobody could tell that from its
// healing just before the crash.
func (l Local) mayHeal() bool { return l.Cut && l.Phase != model.Down }

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func appendTimers(dst []byte, timers []Timer) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(timers)))
	for _, timer := range timers {
		dst = binary.AppendUvarint(plain.AppendString(dst, timer.Name), uint64(timer.For))
	}
	return dst
}

// AppendKey appends bytes that are equal only for equal Locals.
func (l Local) AppendKey(dst []byte) []byte { return l.AppendKeyUnder(dst, nil) }

// AppendKeyUnder appends the key of l.Renumbered(renumber), without making that.
func (l *Local) AppendKeyUnder(dst []byte, renumber Renumbering) []byte {
	dst = append(dst, byte(l.Phase)|bit(l.Shared)<<6|bit(l.Cut)<<7, byte(l.Returns))
	dst = binary.AppendUvarint(dst, uint64(l.Requests))
	dst = binary.AppendUvarint(dst, uint64(renumber.of(l.Clock)))
	return l.Vars.AppendKeyUnder(appendTimers(dst, l.Timers), renumber)
}

// Renumbered maps the clock and every stamp.
func (l Local) Renumbered(renumber Renumbering) Local {
	l.Vars, l.Clock = l.Vars.restamp(renumber), renumber(l.Clock)
	return l
}

// GoneForGood reports whether the node is down and cannot come back.
func (l Local) GoneForGood() bool { return l.Phase == model.Down && l.Returns == 0 }

// A Message travels from one node to another. One without a Body is a notice:
// the failure detector's report that its sender is down. It stands for the
// heartbeats that stop, so it is ordered like a message, but is never lost or
// duplicated.
type Message struct {
	From, To model.Node
	Stamp    int
	Body     Value
}

// IsNotice reports whether the message comes from the failure detector.
func (m Message) IsNotice() bool { return m.Body.at == nil }

// Arrival is the kind of step in which the message reaches its receiver.
func (m Message) Arrival() model.Kind {
	if m.IsNotice() {
		return model.Suspect
	}
	return model.Deliver
}

// Text is the message in the protocol's own words, such as "REQUEST ts=1".
func (m Message) Text() string {
	if m.IsNotice() {
		return "silence"
	}
	return m.Body.shape.Headline(m.Body.at)
}

// AppendKey appends bytes that are equal only for equal Messages.
func (m Message) AppendKey(dst []byte) []byte { return m.AppendKeyUnder(dst, nil) }

// AppendKeyUnder appends the key of m.Renumbered(renumber), without making that.
func (m *Message) AppendKeyUnder(dst []byte, renumber Renumbering) []byte {
	dst = binary.AppendUvarint(append(dst, byte(m.From), byte(m.To)), uint64(renumber.of(m.Stamp)))
	return m.Body.AppendKeyUnder(dst, renumber)
}

// Renumbered maps every stamp.
func (m Message) Renumbered(renumber Renumbering) Message {
	m.Body, m.Stamp = m.Body.restamp(renumber), renumber(m.Stamp)
	return m
}

// A Renumbering maps clock values to clock values.
type Renumbering func(int) int

func (renumber Renumbering) of(value int) int {
	if renumber == nil {
		return value
	}
	return renumber(value)
}

// collect is the renumbering that changes nothing and appends what it sees.
func collect(values *[]int) Renumbering {
	return func(value int) int {
		*values = append(*values, value)
		return value
	}
}

// Squeeze returns the renumbering under which states with unbounded requests are
// compared. Above the slowest clock it keeps distances; at or below it, where no
// new value can arise, only the order of the values in use. Zero stays zero.
// A node that has yet to join counts as a clock at zero.
func Squeeze(inUse []int, slowest int) Renumbering {
	old := slices.DeleteFunc(append([]int{0, slowest}, inUse...), func(v int) bool { return v > slowest })
	slices.Sort(old)
	old = slices.Compact(old)
	return func(value int) int {
		rank, _ := slices.BinarySearch(old, min(value, slowest))
		return rank + max(value-slowest, 0)
	}
}
