package protocols

import (
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const acquire Kind = "ACQUIRE"

// TimedLease is a try-lock on a server, S1, that frees it after a time to live. The
// holder steps down at a deadline of its own, which is meant to come first.
//
// With a drift of ρ and pauses up to P it is safe exactly when Hold(1+ρ) + P is less
// than TTL(1-ρ). A client that counts from the receipt of OK must add the longest
// delay to that, and one that does not check needs every OK before its deadline.
type TimedLease struct {
	TTL   time.Duration `opt:"ttl" default:"15s" help:"how long the server keeps a lease"`
	Hold  time.Duration `opt:"hold" default:"10s" help:"how long a client uses one"`
	From  string        `opt:"from" choices:"send,receipt" help:"count hold from sending ACQUIRE, or from getting OK"`
	Check string        `opt:"check" choices:"true,false" help:"give up if OK comes after the deadline"`
}

// TimedLeaseState is a client or the server of a [TimedLease].
type TimedLeaseState struct {
	// Late is whether a waiting client's deadline has passed.
	Late bool
	// Owner is the server's.
	Owner model.Node
}

// About implements [model.Describer].
func (TimedLease) About() model.About {
	return model.About{
		Idea:    "a server frees the lock after a time to live; the holder steps down before that",
		Network: model.FIFO, Timed: true, Promises: exclusionAndProgress,
		Helpers: 1, HelperNames: []string{"server"},
	}
}

// Step implements [model.Protocol].
func (l TimedLease) Step(s TimedLeaseState, e model.Event[Kind], out model.Effects[Kind]) TimedLeaseState {
	if out.Self() == server {
		l.asServer(&s, e, out)
	} else {
		l.asClient(&s, e, out)
	}
	return s
}

func (l TimedLease) asClient(s *TimedLeaseState, e model.Event[Kind], out model.Effects[Kind]) {
	waiting := out.Phase() == model.Waiting
	switch {
	case e.Kind == model.Request:
		out.Send(server, acquire)
		if l.From != "receipt" {
			out.ArmFor(deadline, l.Hold)
		}
	case e.Msg == busy && waiting:
		s.Late = false
		out.Cancel(deadline)
		out.GiveUp()
	case e.Msg == ok && waiting && s.Late:
		s.Late = false
		out.Send(server, release)
		out.GiveUp()
	case e.Msg == ok && waiting:
		out.Enter()
		if l.From == "receipt" {
			out.ArmFor(deadline, l.Hold)
		}
	case e.Timer == deadline && waiting:
		s.Late = l.Check != "false"
	case e.Timer == deadline:
		out.StepDown()
		out.Send(server, release)
	case e.Kind == model.Exit:
		out.Cancel(deadline)
		out.Send(server, release)
	}
}

func (l TimedLease) asServer(s *TimedLeaseState, e model.Event[Kind], out model.Effects[Kind]) {
	switch {
	case e.Msg == acquire && s.Owner != 0:
		out.Send(e.From, busy)
	case e.Msg == acquire:
		s.Owner = e.From
		out.ArmFor(expiry, l.TTL)
		out.Send(e.From, ok)
	case e.Msg == release && e.From == s.Owner, e.Timer == expiry:
		s.Owner = 0
		out.Cancel(expiry)
	}
}
