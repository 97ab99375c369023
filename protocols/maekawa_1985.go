package protocols

import "github.com/dmxcheck/dmxcheck/model"

const (
	locked     Kind = "LOCKED"
	failed     Kind = "FAILED"
	inquire    Kind = "INQUIRE"
	relinquish Kind = "RELINQUISH"
)

// Maekawa1985 is [Maekawa] with the published rules against deadlock: a node
// gives a lock back only once it has been told that it cannot win. They have a
// gap. A request that heads an arbiter's queue is told nothing, not even when an
// earlier one displaces it, so it may keep its other locks for ever.
type Maekawa1985 struct {
	Sets   VotingSets `opt:"sets" help:"each node's voting set, as in 1,2/2,3/3,1 (default: a plane or a grid)"`
	Repair bool       `opt:"repair" help:"send FAILED to a request that is displaced from the head of the queue"`
}

// Maekawa1985State is one node of [Maekawa1985].
type Maekawa1985State struct {
	// As a requester. Inquirers are the arbiters that await its answer.
	TS               model.Stamp
	Locks, Inquirers model.Set
	Failed           bool
	// As an arbiter.
	LockedFor model.Ticket
	Queue     Queue[model.Ticket]
	Inquired  bool
}

// About implements [model.Describer].
func (Maekawa1985) About() model.About {
	return model.About{
		Name:    "maekawa-1985",
		Idea:    "maekawa as published, with FAILED, INQUIRE and RELINQUISH",
		Network: model.FIFO,
	}
}

// Validate implements [model.Validator].
func (m Maekawa1985) Validate(nodes int) ([]string, error) { return m.Sets.validate(nodes) }

// Step implements [model.Protocol].
func (m Maekawa1985) Step(s Maekawa1985State, e model.Event[Message], out model.Effects[Message]) Maekawa1985State {
	m.asRequester(&s, e, out)
	m.asArbiter(&s, e, out)
	return s
}

func (m Maekawa1985) asRequester(s *Maekawa1985State, e model.Event[Message], out model.Effects[Message]) {
	arbiters := m.Sets.of(out.Self(), out.N())
	switch {
	case e.Kind == model.Request:
		s.TS = e.Stamp
		out.Multicast(arbiters, Message{request, s.TS})
	case e.Kind == model.Exit:
		out.Multicast(arbiters, Message{release, s.TS})
		s.TS, s.Locks = model.Stamp{}, model.Set{}
	case out.Phase() != model.Waiting || e.Msg.TS != s.TS:
		// Too late: the RELEASE is the answer.
	case e.Msg.Kind == locked:
		s.Locks.Add(e.From)
		if s.Locks == arbiters {
			s.Inquirers, s.Failed = model.Set{}, false
			out.Enter()
		}
	case e.Msg.Kind == failed:
		s.Failed = true
	case e.Msg.Kind == inquire:
		s.Inquirers.Add(e.From)
	}
	// A node with a relinquished lock outstanding has had a FAILED too.
	if s.Failed {
		out.Multicast(s.Inquirers, Message{relinquish, s.TS})
		s.Locks, s.Inquirers = s.Locks.Minus(s.Inquirers), model.Set{}
	}
}

func (m Maekawa1985) asArbiter(s *Maekawa1985State, e model.Event[Message], out model.Effects[Message]) {
	tell := func(t model.Ticket, kind Kind) { out.Send(t.Node, Message{kind, t.TS}) }
	named := model.Ticket{TS: e.Msg.TS, Node: e.From}
	switch kind := e.Msg.Kind; {
	case kind == request:
		s.Queue.insert(named, model.Ticket.Compare)
		switch {
		case s.LockedFor.IsZero():
		case s.LockedFor.Before(named) || s.Queue.head() != named:
			tell(named, failed)
		case !s.Inquired:
			s.Inquired = true
			tell(s.LockedFor, inquire)
		case m.Repair:
			tell(s.Queue[1], failed) // the request for which the INQUIRE was sent
		}
	case kind == relinquish && named == s.LockedFor:
		s.Queue.insert(named, model.Ticket.Compare)
		fallthrough
	case kind == release && named == s.LockedFor:
		s.LockedFor, s.Inquired = model.Ticket{}, false
	}
	if s.LockedFor.IsZero() && len(s.Queue) > 0 {
		s.LockedFor = s.Queue.pop()
		tell(s.LockedFor, locked)
	}
}
