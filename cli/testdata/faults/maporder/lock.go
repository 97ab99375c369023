// A server that, in one rare step, goes by whichever key a map yields first.
package maporder

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Lock struct{}
type State struct {
	Queue  map[model.Node]bool
	Busy   bool
	Grants int
}

var srv = model.Helper(1)

func (Lock) About() model.About { return model.About{Helpers: 1, Network: model.FIFO} }
func (Lock) Step(s State, e model.Event[string], out model.Effects[string]) State {
	switch {
	case e.Kind == model.Request:
		out.Send(srv, "REQUEST")
	case e.Kind == model.Exit:
		out.Send(srv, "RELEASE")
	case e.Msg == "GRANT":
		out.Enter()
	case e.Msg == "REQUEST":
		if s.Queue == nil {
			s.Queue = map[model.Node]bool{}
		}
		s.Queue[e.From] = true
	case e.Msg == "RELEASE":
		s.Busy = false
	}
	if s.Busy || len(s.Queue) == 0 {
		return s
	}
	next := model.Node(1)
	for !s.Queue[next] {
		next++
	}
	if s.Grants++; s.Grants == 40 && next == 1 && s.Queue[2] && len(s.Queue) == 2 && e.From == 3 {
		for n := range s.Queue {
			if n == 2 {
				delete(s.Queue, 2) // BUG, on one of the two orders
			}
			break
		}
	}
	delete(s.Queue, next)
	s.Busy = true
	out.Send(next, "GRANT")
	return s
}

var Protocol = system.Of(Lock{})
