package protocols

import "github.com/dmxcheck/dmxcheck/model"

// Lamport keeps a copy of the queue of requests at every node. A node enters
// when its request heads its copy and everyone has acknowledged it.
type Lamport struct {
	Release string `opt:"release" choices:"sender,head" help:"whose request a RELEASE removes from the queue"`
	Reply   string `opt:"reply" choices:"at-once,hold,hold-earlier,hold-all" help:"when a REQUEST is answered"`
}

// LamportState is one node of [Lamport].
type LamportState struct {
	Mine    model.Ticket
	Queue   Queue[model.Ticket]
	Replied model.Set
	// Held is whom the node owes a REPLY.
	Held model.Set
}

// About implements [model.Describer].
func (Lamport) About() model.About {
	return model.About{
		Idea:    "every node keeps the queue of requests; enter at its head once all have replied",
		Network: model.FIFO,
	}
}

// Step implements [model.Protocol].
func (l Lamport) Step(s LamportState, e model.Event[Message], out model.Effects[Message]) LamportState {
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		s.Queue.insert(s.Mine, model.Ticket.Compare)
		out.Broadcast(Message{request, e.Stamp})
	case e.Msg.Kind == request:
		s.Queue.insert(e.Ticket(), model.Ticket.Compare)
		if l.holds(s, e.Ticket(), out) {
			s.Held.Add(e.From)
		} else {
			out.Send(e.From, Message{Kind: reply})
		}
	case e.Msg.Kind == reply:
		s.Replied.Add(e.From)
		if l.Reply == "hold-earlier" {
			s.answer(s.Replied, out)
		} else if l.Reply == "hold-all" && s.Replied == out.Others() {
			s.answer(s.Held, out)
		}
	case e.Msg.Kind == release && l.Release == "head":
		s.Queue.pop()
	case e.Msg.Kind == release:
		s.Queue.remove(requestsOf(e.From, s.Queue).head())
	case e.Kind == model.Exit:
		s.answer(s.Held, out)
		s.Queue.remove(s.Mine)
		s = LamportState{Queue: s.Queue}
		out.Broadcast(Message{Kind: release})
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() && s.Queue.head() == s.Mine {
		out.Enter()
	}
	return s
}

// holds reports whether the node puts off its REPLY to a request.
func (l Lamport) holds(s LamportState, theirs model.Ticket, out model.Effects[Message]) bool {
	earlier := out.Phase() == model.Waiting && s.Mine.Before(theirs)
	switch l.Reply {
	case "hold":
		return out.Phase() != model.Idle
	case "hold-earlier":
		return earlier && !s.Replied.Has(theirs.Node)
	case "hold-all":
		return earlier && s.Replied != out.Others()
	}
	return false
}

// answer sends the replies that are held for any of the given nodes.
func (s *LamportState) answer(nodes model.Set, out model.Effects[Message]) {
	if due := s.Held.Intersect(nodes); due.Len() > 0 {
		out.Multicast(due, Message{Kind: reply})
		s.Held = s.Held.Minus(due)
	}
}

// Rules implements [model.Ruler].
func (Lamport) Rules() []model.Rule[LamportState, Message] {
	type transition = model.Transition[LamportState, Message]
	releaseArrives := func(t transition) bool { return t.Node == 3 && t.Event.From == 2 && t.Event.Msg.Kind == release }
	queued := func(v model.View[LamportState, Message]) int { return len(requestsOf(1, v.Vars(3).Queue)) }
	return []model.Rule[LamportState, Message]{{
		Name:  "lamport-quiz",
		Says:  "P2's RELEASE never makes P3 drop a request of P1 from its queue",
		Never: func(t transition) bool { return releaseArrives(t) && queued(t.After) < queued(t.Before) },
	}, {
		Name:  "lamport-quiz-premise",
		Says:  "P2's RELEASE never reaches P3 while P3 has a request of P1 in its queue",
		Never: func(t transition) bool { return releaseArrives(t) && queued(t.Before) > 0 },
	}}
}
