package fieldbugs

import "github.com/dmxcheck/dmxcheck/model"

// Voting lets in a node that has a majority of the votes. A voter that hears of an
// earlier request sends RESCIND, and a node that still waits gives the vote back.
type Voting struct {
	Flaw string `opt:"flaw" choices:"none,releases-voters-only,votes-twice,ignores-rescind,forgets-yielder"`
}

// The flaws of [Voting].
const (
	// ReleasesVotersOnly sends RELEASE only to those who voted. A VOTE that comes
	// late is dropped, and so is lost for good. It deadlocks.
	ReleasesVotersOnly = "releases-voters-only"
	// VotesTwice sends RESCIND and votes for the newcomer at once, while the old
	// vote is still out. Two nodes get in.
	VotesTwice = "votes-twice"
	// IgnoresRescind never gives a vote back. It deadlocks.
	IgnoresRescind = "ignores-rescind"
	// ForgetsYielder takes a vote back, but does not queue that request again. It
	// deadlocks.
	ForgetsYielder = "forgets-yielder"
)

// VotingState is one node of [Voting], as a candidate and as a voter.
type VotingState struct {
	TS        model.Stamp
	Votes     model.Set
	VotedFor  model.Ticket
	Queue     Queue
	Rescinded bool
}

// About implements [model.Describer].
func (Voting) About() model.About { return model.About{Network: model.FIFO} }

// Step implements [model.Protocol].
func (v Voting) Step(s VotingState, e model.Event[Message], out model.Effects[Message]) VotingState {
	everyone := out.Others().Union(model.SetOf(out.Self()))
	waiting, named := out.Phase() == model.Waiting, model.Ticket{TS: e.Msg.TS, Node: e.From}
	switch kind := e.Msg.Kind; {
	case e.Kind == model.Request:
		s.TS = e.Stamp
		out.Multicast(everyone, Message{"REQUEST", s.TS})
	case kind == "VOTE" && e.Msg.TS == s.TS:
		s.Votes.Add(e.From)
		if waiting && s.Votes.Len() > out.N()/2 {
			out.Enter()
		}
	case kind == "RESCIND" && v.Flaw == IgnoresRescind: // flaw: the vote is kept
	case kind == "RESCIND" && e.Msg.TS == s.TS && waiting:
		s.Votes.Remove(e.From)
		out.Send(e.From, Message{"YIELD", s.TS})
	case e.Kind == model.Exit:
		if v.Flaw == ReleasesVotersOnly {
			everyone = s.Votes // flaw: the others have the request queued, or a VOTE on its way
		}
		out.Multicast(everyone, Message{"RELEASE", s.TS})
		s.TS, s.Votes = model.Stamp{}, model.Set{}

	case kind == "REQUEST":
		s.Queue = s.Queue.with(named)
		if !s.Rescinded && named.Before(s.VotedFor) {
			s.Rescinded = true
			out.Send(s.VotedFor.Node, Message{"RESCIND", s.VotedFor.TS})
			if v.Flaw == VotesTwice { // flaw: no wait for the YIELD
				s.Queue, s.VotedFor = s.Queue.with(s.VotedFor), model.Ticket{}
			}
		}
	case kind == "YIELD" && named == s.VotedFor:
		if v.Flaw != ForgetsYielder { // flaw: this is left out
			s.Queue = s.Queue.with(named)
		}
		s.VotedFor = model.Ticket{}
	case kind == "RELEASE" && named == s.VotedFor:
		s.VotedFor = model.Ticket{}
	case kind == "RELEASE":
		s.Queue = s.Queue.without(named)
	}
	if s.VotedFor.IsZero() {
		s.Rescinded = false
		if len(s.Queue) > 0 {
			s.VotedFor = s.Queue[0]
			s.Queue = s.Queue.without(s.VotedFor)
			out.Send(s.VotedFor.Node, Message{"VOTE", s.VotedFor.TS})
		}
	}
	return s
}
