// The server takes a request from the holder's host as re-entrant, and P1 and P2 share a host.
// A netip.Addr is a value to its users, but holds a pointer that a copy must not change.
package hiddenpointer

import (
	"net/netip"

	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

type ByHost struct{}
type State struct {
	Holder netip.Addr
	Queue  []model.Node
}

var srv = model.Helper(1)

func host(n model.Node) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, byte(n+1) / 2}) }

func (ByHost) About() model.About { return model.About{Helpers: 1, Network: model.FIFO} }
func (ByHost) Step(s State, e model.Event[string], out model.Effects[string]) State {
	switch {
	case e.Kind == model.Request:
		out.Send(srv, "REQUEST")
	case e.Kind == model.Exit:
		out.Send(srv, "RELEASE")
	case e.Msg == "GRANT":
		out.Enter()
	case e.Msg == "REQUEST" && s.Holder == host(e.From): // BUG
		out.Send(e.From, "GRANT")
	case e.Msg == "REQUEST":
		s.Queue = append(s.Queue, e.From)
	case e.Msg == "RELEASE":
		s.Holder = netip.Addr{}
	}
	if !s.Holder.IsValid() && len(s.Queue) > 0 {
		out.Send(s.Queue[0], "GRANT")
		s.Holder, s.Queue = host(s.Queue[0]), s.Queue[1:]
	}
	return s
}

var Protocol = system.Of(ByHost{})
