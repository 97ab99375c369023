package protocols

import "github.com/dmxcheck/dmxcheck/model"

// Raymond passes a token along the edges of a fixed tree. Each node knows only
// which neighbour lies toward the token, and asks it once for all who wait behind.
type Raymond struct {
	Tree string `opt:"tree" choices:"binary,line,star" help:"the shape of the tree, whose root P1 has the token"`
}

// RaymondState is one node of [Raymond].
type RaymondState struct {
	// Holder is the neighbour toward the token, or the node itself.
	Holder model.Node
	// Queue has the neighbours that have asked, and the node itself if it waits.
	Queue Queue[model.Node]
	Asked bool
}

// About implements [model.Describer].
func (Raymond) About() model.About {
	return model.About{Idea: "requests and the token travel along the edges of a fixed tree"}
}

// Init implements [model.Initializer].
func (r Raymond) Init(out model.Effects[Kind]) RaymondState {
	parent := out.Self() / 2
	switch r.Tree {
	case "line":
		parent = out.Self() - 1
	case "star":
		parent = 1
	}
	return RaymondState{Holder: max(parent, 1)}
}

// Step implements [model.Protocol].
func (Raymond) Step(s RaymondState, e model.Event[Kind], out model.Effects[Kind]) RaymondState {
	self := out.Self()
	switch {
	case e.Kind == model.Request || e.Msg == request:
		s.Queue = append(s.Queue, e.From)
	case e.Msg == token:
		s.Holder = self
	}
	// The paper's ASSIGN_PRIVILEGE, and then its MAKE_REQUEST.
	if s.Holder == self && out.Phase() != model.Critical && len(s.Queue) > 0 {
		s.Holder = s.Queue.pop()
		s.Asked = false
		if s.Holder == self {
			out.Enter()
		} else {
			out.Send(s.Holder, token)
		}
	}
	if s.Holder != self && len(s.Queue) > 0 && !s.Asked {
		s.Asked = true
		out.Send(s.Holder, request)
	}
	return s
}
