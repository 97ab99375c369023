// Ricart-Agrawala that orders requests by their printed form, so (10,P1) comes before (9,P2).
package stampstring

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Lock struct{}
type State struct {
	Mine              model.Ticket
	Replied, Deferred model.Set
}

func (Lock) Step(s State, e model.Event[string], out model.Effects[string]) State {
	switch {
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Broadcast("REQUEST")
	case e.Msg == "REQUEST" && out.Phase() != model.Idle && s.Mine.String() < e.Ticket().String(): // BUG
		s.Deferred.Add(e.From)
	case e.Msg == "REQUEST":
		out.Send(e.From, "REPLY")
	case e.Msg == "REPLY":
		s.Replied.Add(e.From)
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, "REPLY")
		s = State{}
	}
	if out.Phase() == model.Waiting && s.Replied == out.Others() {
		out.Enter()
	}
	return s
}

var Protocol = system.Of(Lock{})
