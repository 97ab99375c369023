// Ricart-Agrawala in which a node forgets to defer during its At-th request.
package latebug

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Lock struct {
	At int `opt:"at" help:"the request that goes wrong"`
}
type State struct {
	Mine              model.Ticket
	Replied, Deferred model.Set
	Done              int
}

func (p Lock) Step(s State, e model.Event[string], out model.Effects[string]) State {
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Broadcast("REQUEST")
	case e.Msg == "REQUEST" && out.Phase() != model.Idle && s.Mine.Before(e.Ticket()) && s.Done+1 != p.At:
		s.Deferred.Add(e.From)
	case e.Msg == "REQUEST":
		out.Send(e.From, "REPLY")
	case e.Msg == "REPLY":
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, "REPLY")
		s = State{Done: s.Done + 1}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}

var Protocol = system.Of(Lock{At: 2})
