package fieldbugs

import "github.com/dmxcheck/dmxcheck/model"

// Lamport is Lamport's algorithm in the form that holds replies: a node with an
// earlier request answers a later one only once it has its answer from that node.
type Lamport struct {
	Flaw string `opt:"flaw" choices:"none,reply-as-release,release-as-reply"`
}

// The flaws of [Lamport].
const (
	// ReplyAsRelease sends a held REPLY as a RELEASE. It deadlocks.
	ReplyAsRelease = "reply-as-release"
	// ReleaseAsReply lets the earlier requester's RELEASE stand for its REPLY, and
	// enters without a look at the queue. A RELEASE that is still on its way from
	// the last round then lets a second node in.
	ReleaseAsReply = "release-as-reply"
)

// LamportState is one node of [Lamport].
type LamportState struct {
	Mine          model.Ticket
	Queue         Queue
	Replied, Held model.Set
}

// About implements [model.Describer].
func (Lamport) About() model.About { return model.About{Network: model.FIFO} }

// Step implements [model.Protocol].
func (l Lamport) Step(s LamportState, e model.Event[Message], out model.Effects[Message]) LamportState {
	waiting := out.Phase() == model.Waiting
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		s.Queue = s.Queue.with(s.Mine)
		out.Broadcast(Message{"REQUEST", s.Mine.TS})
	case e.Msg.Kind == "REQUEST":
		s.Queue = s.Queue.with(e.Ticket())
		earlier := !s.Mine.IsZero() && s.Mine.Before(e.Ticket())
		switch {
		case earlier && l.Flaw == ReleaseAsReply: // flaw: no REPLY, ever
		case earlier && !s.Replied.Has(e.From):
			s.Held.Add(e.From)
		default:
			out.Send(e.From, Message{Kind: "REPLY"})
		}
	case e.Msg.Kind == "REPLY":
		s.Replied.Add(e.From)
		if s.Held.Has(e.From) && l.Flaw == ReplyAsRelease {
			out.Send(e.From, Message{"RELEASE", s.Mine.TS}) // flaw: the wrong kind
		} else if s.Held.Has(e.From) {
			out.Send(e.From, Message{Kind: "REPLY"})
		}
		s.Held.Remove(e.From)
	case e.Msg.Kind == "RELEASE":
		s.Queue = s.Queue.without(model.Ticket{TS: e.Msg.TS, Node: e.From})
		if waiting && l.Flaw == ReleaseAsReply {
			s.Replied.Add(e.From) // flaw: it may have been sent before our request arrived
		}
	case e.Kind == model.Exit:
		out.Broadcast(Message{"RELEASE", s.Mine.TS})
		s = LamportState{Queue: s.Queue.without(s.Mine)}
	}
	if waiting && s.Replied == out.Others() && (s.Queue[0] == s.Mine || l.Flaw == ReleaseAsReply) {
		out.Enter()
	}
	return s
}
