// Package vectorclock is a protocol that keeps a clock of its own: Ricart and
// Agrawala's algorithm, with requests ordered by vector clocks.
package vectorclock

import (
	"cmp"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Clock counts, for each of P1..PN, the requests that are known of.
type Clock []int

// merge raises c to all that other knows.
func (c Clock) merge(other Clock) {
	for i, count := range other {
		c[i] = max(c[i], count)
	}
}

// sum is smaller for a request that happened before another, so it extends the
// clocks' partial order to one without cycles. Breaking only the ties between
// concurrent requests by node number would not.
func (c Clock) sum() (total int) {
	for _, count := range c {
		total += count
	}
	return total
}

// Lock asks everyone, and defers its reply to a request that comes after its own.
type Lock struct{}

// State is one node of [Lock].
type State struct {
	Clock Clock
	// Rank is the sum of the clock at this node's request, while it has one.
	Rank              int
	Replied, Deferred model.Set
}

// A Message carries its sender's clock.
type Message struct {
	Kind  string
	Clock Clock
}

// About implements [model.Describer].
func (Lock) About() model.About { return model.About{Name: "vector-clock"} }

// Init implements [model.Initializer].
func (Lock) Init(out model.Effects[Message]) State { return State{Clock: make(Clock, out.N())} }

// Prompted implements [model.Prompter]. Without it, a request that was prompted by
// a waiting node could rank before that node's, which violates fifo.
func (Lock) Prompted(s, by State) State {
	s.Clock.merge(by.Clock)
	return s
}

// Step implements [model.Protocol]. Messages may share s.Clock: sending copies them.
func (Lock) Step(s State, e model.Event[Message], out model.Effects[Message]) State {
	s.Clock.merge(e.Msg.Clock)
	switch {
	case e.Kind == model.Request:
		s.Clock[out.Self()-1]++
		s.Rank = s.Clock.sum()
		out.Broadcast(Message{"REQUEST", s.Clock})
	case e.Msg.Kind == "REQUEST":
		ahead := cmp.Or(cmp.Compare(s.Rank, e.Msg.Clock.sum()), cmp.Compare(out.Self(), e.From)) < 0
		if out.Phase() != model.Idle && ahead {
			s.Deferred.Add(e.From)
		} else {
			out.Send(e.From, Message{"REPLY", s.Clock})
		}
	case e.Msg.Kind == "REPLY":
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, Message{"REPLY", s.Clock})
		s = State{Clock: s.Clock}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}
