package protocols

import (
	"cmp"

	"github.com/dmxcheck/dmxcheck/model"
)

// Central is a lock server, S1, that grants the lock to one client at a time.
type Central struct {
	Queue string `opt:"queue" choices:"arrival,lowest" help:"serve requests in order of arrival, or lowest node first"`
}

// CentralState is the server's; a client needs nothing but its phase.
type CentralState struct {
	Holder model.Node
	Queue  Queue[model.Node]
}

// About implements [model.Describer].
func (Central) About() model.About {
	return model.About{
		Idea:    "one server grants the lock, and queues the other requests",
		Helpers: 1, HelperNames: []string{"server"},
	}
}

// Step implements [model.Protocol].
func (c Central) Step(s CentralState, e model.Event[Kind], out model.Effects[Kind]) CentralState {
	switch {
	case e.Kind == model.Request:
		out.Send(server, request)
	case e.Msg == grant && out.Phase() == model.Waiting:
		out.Enter()
	case e.Kind == model.Exit:
		out.Send(server, release)

	case e.Msg == request && c.Queue == "lowest":
		s.Queue.insert(e.From, cmp.Compare)
	case e.Msg == request:
		s.Queue = append(s.Queue, e.From)
	case e.Msg == release:
		s.Holder = 0
	}
	if s.Holder == 0 && len(s.Queue) > 0 {
		s.Holder = s.Queue.pop()
		out.Send(s.Holder, grant)
	}
	return s
}
