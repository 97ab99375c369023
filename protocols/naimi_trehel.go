package protocols

import "github.com/dmxcheck/dmxcheck/model"

// NaimiTrehel forwards a request along a tree to the node that asked last, and
// makes the requester the new root on the way. The waiting nodes form a linked
// list, down which the token travels. P1 has it at first.
type NaimiTrehel struct{}

// NaimiTrehelState is one node of [NaimiTrehel].
type NaimiTrehelState struct {
	// Last is the latest requester that the node knows of; none at the root.
	Last model.Node
	// Next gets the token when this node exits.
	Next     model.Node
	HasToken bool
}

// NaimiTrehelMessage is a REQUEST on behalf of a node, or the TOKEN.
type NaimiTrehelMessage struct {
	Kind Kind
	For  model.Node
}

// About implements [model.Describer].
func (NaimiTrehel) About() model.About {
	return model.About{Idea: "a request follows pointers to the last requester, and turns them toward itself"}
}

// Init implements [model.Initializer].
func (NaimiTrehel) Init(out model.Effects[NaimiTrehelMessage]) NaimiTrehelState {
	if out.Self() == 1 {
		return NaimiTrehelState{HasToken: true}
	}
	return NaimiTrehelState{Last: 1}
}

// Step implements [model.Protocol].
func (NaimiTrehel) Step(
	s NaimiTrehelState, e model.Event[NaimiTrehelMessage], out model.Effects[NaimiTrehelMessage],
) NaimiTrehelState {
	switch {
	case e.Kind == model.Request && s.Last != 0:
		out.Send(s.Last, NaimiTrehelMessage{request, out.Self()})
		s.Last = 0
	case e.Msg.Kind == request && e.Msg.For == out.Self():
		// Only a fault brings a request back, and forwarding it would never end.
	case e.Msg.Kind == request && s.Last != 0:
		out.Send(s.Last, e.Msg)
		s.Last = e.Msg.For
	case e.Msg.Kind == request:
		s.Next, s.Last = e.Msg.For, e.Msg.For
	case e.Msg.Kind == token:
		s.HasToken = true
	}
	if s.HasToken && out.Phase() == model.Waiting {
		out.Enter()
	} else if s.HasToken && out.Phase() == model.Idle && s.Next != 0 {
		out.Send(s.Next, NaimiTrehelMessage{Kind: token})
		s.Next, s.HasToken = 0, false
	}
	return s
}
