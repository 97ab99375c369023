// Step changes a field of the protocol, which hides that a node may answer one REQUEST twice.
package selfmutating

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Lock struct {
	InState bool `opt:"instate" help:"keep the flag in State"`
	asked   [8]bool
}
type State struct {
	Mine     model.Ticket
	Replies  int
	Deferred model.Set
	Asked    bool
}

func (p *Lock) Step(s State, e model.Event[string], out model.Effects[string]) State {
	asked := &p.asked[out.Self()]
	if p.InState {
		asked = &s.Asked
	}
	switch {
	case e.Kind == model.Request:
		*asked, s.Mine, s.Replies = true, e.Ticket(), 0
		out.Broadcast("REQUEST")
	case e.Msg == "REQUEST" && out.Phase() != model.Idle && s.Mine.Before(e.Ticket()):
		s.Deferred.Add(e.From)
	case e.Msg == "REQUEST":
		if out.Send(e.From, "REPLY"); !*asked {
			out.Send(e.From, "REPLY")
		}
	case e.Msg == "REPLY":
		s.Replies++
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, "REPLY")
		s = State{Asked: s.Asked}
	}
	if out.Phase() == model.Waiting && s.Replies == out.N()-1 {
		out.Enter()
	}
	return s
}

var Protocol = system.Of(&Lock{})
