package protocols

import "github.com/dmxcheck/dmxcheck/model"

// Ring passes one token round and round. Whoever has it may enter.
type Ring struct{}

// About implements [model.Describer].
func (Ring) About() model.About {
	return model.About{Idea: "a token circles the ring; whoever has it may enter"}
}

// Init implements [model.Initializer].
func (Ring) Init(out model.Effects[Kind]) struct{} {
	if int(out.Self()) == out.N() {
		passOn(out, token)
	}
	return struct{}{}
}

// Step implements [model.Protocol].
func (Ring) Step(s struct{}, e model.Event[Kind], out model.Effects[Kind]) struct{} {
	switch {
	case out.Phase() == model.Waiting && (e.Msg == token || out.N() == 1):
		out.Enter()
	case e.Msg == token || e.Kind == model.Exit:
		passOn(out, token)
	}
	return s
}

// passOn sends a message to the next node of the ring. A lone node keeps it.
func passOn[M any](out model.Effects[M], m M) {
	if out.N() > 1 {
		out.Send(nextInRing(out.Self(), out.N()), m)
	}
}

func nextInRing(node model.Node, n int) model.Node { return node%model.Node(n) + 1 }

// FairRing is a [Ring] whose token carries the earliest request that it has met,
// and lets in only a node that finds its own request there.
type FairRing struct{}

// FairRingState is one node of a [FairRing].
type FairRingState struct{ Mine model.Ticket }

// FairRingToken is the only message of a [FairRing].
type FairRingToken struct {
	Kind     Kind
	Earliest model.Ticket
}

// About implements [model.Describer].
func (FairRing) About() model.About {
	return model.About{Idea: "the token carries the earliest request, which must survive a whole lap"}
}

// Init implements [model.Initializer].
func (FairRing) Init(out model.Effects[FairRingToken]) FairRingState {
	if int(out.Self()) == out.N() {
		passOn(out, FairRingToken{Kind: token})
	}
	return FairRingState{}
}

// Step implements [model.Protocol].
func (FairRing) Step(s FairRingState, e model.Event[FairRingToken], out model.Effects[FairRingToken]) FairRingState {
	waiting, earliest := out.Phase() == model.Waiting, e.Msg.Earliest
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		if out.N() == 1 {
			out.Enter()
		}
	case e.Kind == model.Exit:
		s.Mine = model.Ticket{}
		passOn(out, FairRingToken{Kind: token})
	case e.Kind != model.Deliver:
	case waiting && earliest == s.Mine:
		out.Enter()
	case waiting && (earliest.IsZero() || s.Mine.Before(earliest)):
		passOn(out, FairRingToken{token, s.Mine})
	default:
		passOn(out, e.Msg)
	}
	return s
}
