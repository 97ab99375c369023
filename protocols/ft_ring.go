package protocols

import (
	"cmp"
	"fmt"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	claim   Kind = "CLAIM"
	join    Kind = "JOIN"
	welcome Kind = "WELCOME"
	dropped Kind = "DROPPED"
)

// FTRing is a [Ring] that links past a silent node, and splices in one that sends
// JOIN. That much is taught, and it mends the ring but not the token: a node
// cannot tell whether its successor took the token with it.
//
// The repair is not to guess. The node opens a new epoch and sends a CLAIM round
// the ring. Whoever passes the CLAIM on is outside the critical section, and
// ignores older tokens from then on, so a CLAIM that comes home can become the
// token. Of two CLAIMs the later epoch wins.
type FTRing struct {
	Token string `opt:"token" choices:"claim,ignore,regenerate" help:"what is done about a token that may be lost"`
}

// FTRingState is one node of an [FTRing].
type FTRingState struct {
	// Skipped are the nodes that are not in the ring, as far as this one knows.
	Skipped model.Set
	// Holds is the TOKEN or CLAIM that the node has yet to pass on.
	Holds Kind
	Epoch epoch `dmx:"durable"`
	// Awaited have yet to answer the node's JOIN. Joins tells that from an earlier one.
	Awaited model.Set
	Joins   int `dmx:"durable"`
}

// FTRingMessage is a message of an [FTRing].
type FTRingMessage struct {
	Kind  Kind
	Epoch epoch
	Join  int
}

// An epoch is a generation of the token. Only a fault opens one, so they are few.
type epoch struct {
	Number int
	Owner  model.Node
}

func (e epoch) before(f epoch) bool {
	return cmp.Or(cmp.Compare(e.Number, f.Number), cmp.Compare(e.Owner, f.Owner)) < 0
}

func (e epoch) String() string { return fmt.Sprintf("(%d,%v)", e.Number, e.Owner) }

// About implements [model.Describer].
func (FTRing) About() model.About {
	return model.About{
		Name: "ft-ring", Idea: "a ring that links past dead nodes, splices in new ones and replaces a lost token",
		Network: model.FIFO, Detector: true,
	}
}

// Init implements [model.Initializer].
func (FTRing) Init(out model.Effects[FTRingMessage]) FTRingState {
	s := FTRingState{Skipped: out.Others().Minus(out.Founders())}
	if int(out.Self()) == out.Founders().Len() {
		s.Holds = token
		s.pass(out)
	}
	return s
}

// Step implements [model.Protocol].
func (r FTRing) Step(s FTRingState, e model.Event[FTRingMessage], out model.Effects[FTRingMessage]) FTRingState {
	joining, m := s.Awaited.Len() > 0, e.Msg
	switch {
	case e.Kind == model.Suspect:
		successor := s.successor(out)
		s.Skipped.Add(e.From)
		s.Awaited.Remove(e.From)
		out.Send(e.From, FTRingMessage{Kind: dropped}) // in case it is alive after all
		if e.From == successor && !joining {
			r.replaceToken(&s, out)
		}

	case e.Kind == model.Join || e.Kind == model.Restart:
		s.Skipped = model.Set{} // the detector will say who is missing
		s.Holds = ""
		joining = true
		s.askToJoin(out)
	case m.Kind == dropped && !s.Awaited.Has(e.From):
		s.Skipped.Remove(e.From)
		joining = true
		s.askToJoin(out)
	case m.Kind == join:
		s.Skipped.Remove(e.From)
		out.Send(e.From, FTRingMessage{welcome, s.Epoch, m.Join})
	case m.Kind == welcome && m.Join == s.Joins && s.Awaited.Has(e.From):
		s.Awaited.Remove(e.From)
		if s.Epoch.before(m.Epoch) {
			s.Epoch = m.Epoch
		}

	case m.Kind == claim && s.Epoch.before(m.Epoch):
		s.Holds, s.Epoch = claim, m.Epoch
	case m.Epoch == s.Epoch && (m.Kind == token || m.Kind == claim && m.Epoch.Owner == out.Self()):
		s.Holds = token
	}
	if s.Awaited.Len() > 0 {
		return s
	}
	// Nobody skips the newcomer any more, but a CLAIM already may have.
	if joining && r.claims() {
		s.openEpoch(out)
	}
	if out.Phase() != model.Critical {
		s.pass(out)
	}
	return s
}

func (r FTRing) claims() bool { return r.Token == "" || r.Token == "claim" }

func (r FTRing) replaceToken(s *FTRingState, out model.Effects[FTRingMessage]) {
	if r.claims() {
		s.openEpoch(out)
	} else if r.Token == "regenerate" {
		s.Holds = token
	}
}

func (s *FTRingState) openEpoch(out model.Effects[FTRingMessage]) {
	s.Holds, s.Epoch = claim, epoch{s.Epoch.Number + 1, out.Self()}
}

func (s *FTRingState) askToJoin(out model.Effects[FTRingMessage]) {
	s.Joins++
	s.Awaited = out.Others().Minus(s.Skipped)
	out.Broadcast(FTRingMessage{Kind: join, Join: s.Joins})
}

// pass uses or forwards what the node holds. A lone node keeps the token.
func (s *FTRingState) pass(out model.Effects[FTRingMessage]) {
	if s.Holds == claim && s.Skipped.Has(s.Epoch.Owner) {
		s.openEpoch(out) // that CLAIM has no home to come to
	}
	successor := s.successor(out)
	alone := successor == out.Self()
	if s.Holds == claim && alone {
		s.Holds = token
	}
	if s.Holds == token && out.Phase() == model.Waiting {
		out.Enter()
	} else if s.Holds != "" && !alone {
		out.Send(successor, FTRingMessage{Kind: s.Holds, Epoch: s.Epoch})
		s.Holds = ""
	}
}

// successor is the next node by number that is in the ring.
func (s *FTRingState) successor(out model.Effects[FTRingMessage]) model.Node {
	node := nextInRing(out.Self(), out.N())
	for s.Skipped.Has(node) {
		node = nextInRing(node, out.N())
	}
	return node
}
