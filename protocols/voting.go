package protocols

import "github.com/dmxcheck/dmxcheck/model"

const (
	vote    Kind = "VOTE"
	rescind Kind = "RESCIND"
	yield   Kind = "YIELD"
)

// Voting lets in a node that has the votes of a majority. Each node has one vote.
type Voting struct {
	// Rescind lets a voter ask its vote back for an earlier request.
	Rescind bool
	Election
}

// Election is the algorithm that [Voting] and [Maekawa] share, and its options.
type Election struct {
	Release string `opt:"release" choices:"all,voters" help:"send RELEASE to all who were asked, or only to voters"`
	Stale   string `opt:"stale" choices:"ignore,count" help:"what a waiting node does with a VOTE for a past request"`
}

// VotingState is one node of [Voting] or [Maekawa].
type VotingState struct {
	// As a candidate.
	TS    model.Stamp
	Votes model.Set
	// As a voter.
	VotedFor  model.Ticket
	Queue     Queue[model.Ticket]
	Rescinded bool
}

// About implements [model.Describer].
func (v Voting) About() model.About {
	if v.Rescind {
		return model.About{
			Name:    "voting-rescind",
			Idea:    "voting, but a voter asks its vote back for an earlier request",
			Network: model.FIFO,
		}
	}
	return model.About{Idea: "enter with the votes of any majority", Network: model.FIFO}
}

// Step implements [model.Protocol].
func (v Voting) Step(s VotingState, e model.Event[Message], out model.Effects[Message]) VotingState {
	everyone := out.Others()
	everyone.Add(out.Self())
	return v.step(s, e, out, ballot{everyone, out.N()/2 + 1, v.Rescind})
}

// A ballot says whom a candidate asks, and how many votes it needs.
type ballot struct {
	electorate model.Set
	needed     int
	rescind    bool
}

func (el Election) step(s VotingState, e model.Event[Message], out model.Effects[Message], b ballot) VotingState {
	el.asCandidate(&s, e, out, b)
	s.asVoter(e, out, b)
	return s
}

func (el Election) asCandidate(s *VotingState, e model.Event[Message], out model.Effects[Message], b ballot) {
	waiting, current := out.Phase() == model.Waiting, e.Msg.TS == s.TS
	switch {
	case e.Kind == model.Request:
		s.TS = e.Stamp
		out.Multicast(b.electorate, Message{request, s.TS})
	case e.Msg.Kind == vote && (current || waiting && el.Stale == "count"):
		s.Votes.Add(e.From)
		if waiting && s.Votes.Len() >= b.needed {
			out.Enter()
		}
	case e.Msg.Kind == vote && el.Release == "voters":
		out.Send(e.From, Message{release, e.Msg.TS})
	case e.Msg.Kind == rescind && current && waiting && s.Votes.Has(e.From):
		s.Votes.Remove(e.From)
		out.Send(e.From, Message{yield, s.TS})
	case e.Kind == model.Exit:
		told := b.electorate
		if el.Release == "voters" {
			told = s.Votes
		}
		out.Multicast(told, Message{release, s.TS})
		s.TS, s.Votes = model.Stamp{}, model.Set{}
	}
}

func (s *VotingState) asVoter(e model.Event[Message], out model.Effects[Message], b ballot) {
	named := model.Ticket{TS: e.Msg.TS, Node: e.From}
	switch kind := e.Msg.Kind; {
	case kind == request:
		s.enqueue(named, b)
		if s.VotedFor.IsZero() {
			s.voteAnew(out)
		} else if b.rescind && !s.Rescinded && named.Before(s.VotedFor) {
			s.Rescinded = true
			out.Send(s.VotedFor.Node, Message{rescind, s.VotedFor.TS})
		}
	case kind == yield && named == s.VotedFor:
		s.enqueue(named, b)
		s.voteAnew(out)
	case kind == release && named == s.VotedFor:
		s.voteAnew(out)
	case kind == release:
		s.Queue.remove(named)
	}
}

func (s *VotingState) enqueue(t model.Ticket, b ballot) {
	if b.rescind {
		s.Queue.insert(t, model.Ticket.Compare)
	} else {
		s.Queue = append(s.Queue, t)
	}
}

// voteAnew gives the vote to the head of the queue, or frees it.
func (s *VotingState) voteAnew(out model.Effects[Message]) {
	s.VotedFor = s.Queue.pop()
	s.Rescinded = false
	if !s.VotedFor.IsZero() {
		out.Send(s.VotedFor.Node, Message{vote, s.VotedFor.TS})
	}
}

// Rules implements [model.Ruler].
func (Election) Rules() []model.Rule[VotingState, Message] {
	return []model.Rule[VotingState, Message]{{
		Name: "voting-quiz",
		Says: "no node from P3 on ever has two requests of P1 in its queue",
		Never: func(t model.Transition[VotingState, Message]) bool {
			return t.Node >= 3 && len(requestsOf(1, t.After.Vars(t.Node).Queue)) >= 2
		},
	}}
}
