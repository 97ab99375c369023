// Every BUSY resets the client's watchdog, and only the watchdog makes it escalate. With a timeout
// longer than a round trip it never fires. -opt fresh=true alternates two names for the same timer.
package timerreset

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type Watchdog struct {
	Fresh bool `opt:"fresh" help:"alternate between two timer names"`
}
type State struct {
	Odd, Late bool
	Queue     []model.Node
}

var srv = model.Helper(1)

func (Watchdog) About() model.About { return model.About{Helpers: 1, Network: model.FIFO} }
func (p Watchdog) Step(s State, e model.Event[string], out model.Effects[string]) State {
	name := func() string { return map[bool]string{false: "watchdog", true: "watchdog2"}[s.Odd] }
	switch {
	case e.Msg == "BUSY" && s.Late:
		out.Send(srv, "DEMAND")
	case e.Kind == model.Request, e.Msg == "BUSY":
		out.Cancel(name())
		s.Odd = p.Fresh && !s.Odd
		out.Arm(name())
		out.Send(srv, "TRY")
	case e.Kind == model.Timer:
		s.Late = true
	case e.Msg == "GRANT":
		out.Enter()
	case e.Kind == model.Exit:
		out.Send(srv, "RELEASE")
		s = State{}
	case e.Msg == "TRY":
		out.Send(e.From, "BUSY")
	case e.Msg == "DEMAND":
		if s.Queue = append(s.Queue, e.From); len(s.Queue) == 1 {
			out.Send(e.From, "GRANT")
		}
	case e.Msg == "RELEASE":
		if s.Queue = s.Queue[1:]; len(s.Queue) > 0 {
			out.Send(s.Queue[0], "GRANT")
		}
	}
	return s
}

var Protocol = system.Of(Watchdog{})
