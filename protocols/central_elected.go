package protocols

import "github.com/dmxcheck/dmxcheck/model"

const (
	coordinator Kind = "COORDINATOR"
	holding     Kind = "HOLDING"
	idle        Kind = "IDLE"
)

// CentralElected is [Central] in which the server is one of the nodes, and has a
// successor. The election is the bully's: the highest node that is up wins, and
// announces itself with COORDINATOR.
//
// The old server's memory dies with it. A successor that takes the lock to be free
// grants it while someone is still inside. The repair is to grant nothing until
// every live node has said whether it holds the lock, wants it, or is idle.
type CentralElected struct {
	Successor string `opt:"successor" choices:"asks,assumes-free" help:"whether a new server first learns who holds"`
}

// CentralElectedState is one node of [CentralElected].
type CentralElectedState struct {
	Server model.Node
	Down   model.Set
	// As the server. Awaited have yet to answer its COORDINATOR.
	Holder  model.Node
	Queue   Queue[model.Node]
	Awaited model.Set
}

// About implements [model.Describer].
func (CentralElected) About() model.About {
	return model.About{
		Idea:     "central, but the highest live node is the server, and a successor asks who holds the lock",
		Network:  model.FIFO,
		Detector: true,
	}
}

// Init implements [model.Initializer].
func (CentralElected) Init(out model.Effects[Kind]) CentralElectedState {
	return CentralElectedState{Server: model.Node(out.N())}
}

// Step implements [model.Protocol].
func (c CentralElected) Step(s CentralElectedState, e model.Event[Kind], out model.Effects[Kind]) CentralElectedState {
	c.asClient(&s, e, out)
	c.asServer(&s, e, out)
	return s
}

func (c CentralElected) asClient(s *CentralElectedState, e model.Event[Kind], out model.Effects[Kind]) {
	switch {
	case e.Kind == model.Request:
		out.Send(s.Server, request)
	case e.Msg == grant && e.From == s.Server && out.Phase() == model.Waiting:
		out.Enter()
	case e.Kind == model.Exit:
		out.Send(s.Server, release)

	case e.Kind == model.Suspect:
		s.Down.Add(e.From)
		if s.Server != out.Self() && s.isHighestUp(out) {
			out.Broadcast(coordinator)
			if c.asks() {
				s.Awaited = out.Others().Minus(s.Down)
			}
			c.follow(s, out.Self(), out)
		}
	case e.Msg == coordinator && e.From < s.Server:
		c.follow(s, e.From, out)
	}
}

// follow turns to a new server, and tells it how far this node is with the lock.
func (c CentralElected) follow(s *CentralElectedState, successor model.Node, out model.Effects[Kind]) {
	s.Server = successor
	switch {
	case out.Phase() == model.Waiting:
		out.Send(successor, request)
	case out.Phase() == model.Critical && c.asks():
		out.Send(successor, holding)
	case c.asks():
		out.Send(successor, idle)
	}
}

func (CentralElected) asServer(s *CentralElectedState, e model.Event[Kind], out model.Effects[Kind]) {
	switch {
	case e.Msg == request && !s.Down.Has(e.From):
		s.Queue = append(s.Queue, e.From)
	case e.Msg == holding && !s.Down.Has(e.From):
		s.Holder = e.From
	case e.Msg == release || e.Kind == model.Suspect:
		s.Queue.remove(e.From)
		if s.Holder == e.From {
			s.Holder = 0
		}
	}
	s.Awaited.Remove(e.From)
	if s.Awaited.Len() == 0 && s.Holder == 0 && len(s.Queue) > 0 {
		s.Holder = s.Queue.pop()
		out.Send(s.Holder, grant)
	}
}

func (c CentralElected) asks() bool { return c.Successor != "assumes-free" }

func (s *CentralElectedState) isHighestUp(out model.Effects[Kind]) bool {
	for node := range out.Others().Minus(s.Down).All() {
		if node > out.Self() {
			return false
		}
	}
	return true
}
