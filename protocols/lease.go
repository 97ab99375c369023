package protocols

import "github.com/dmxcheck/dmxcheck/model"

// Lease is a lock server, S1, that takes the lock back when its time is up, so
// that a dead client blocks nobody. But a client that has only paused does not
// know, and goes on to write to the resource, S2.
//
// Fencing does not stop two clients from believing that they hold the lock. It
// lets the resource turn away the earlier one.
type Lease struct {
	Fencing bool   `opt:"fencing" help:"the resource refuses a lease older than one that it has seen"`
	Expiry  string `opt:"expiry" choices:"any-time,never" help:"when a lease may run out"`
}

// LeaseState is a client, the server or the resource of a [Lease].
type LeaseState struct {
	// Lease is the number of the one that a client is using.
	Lease int
	// The server's.
	Holder model.Node
	Queue  Queue[model.Node]
	Issued int `dmx:"durable"`

	Resource resource `dmx:"durable"`
}

// About implements [model.Describer].
func (Lease) About() model.About {
	return model.About{
		Idea:    "one server grants the lock for a limited time",
		Network: model.FIFO, Promises: exclusionAndProgress,
		Helpers: 2, HelperNames: []string{"server", "resource"},
	}
}

// Step implements [model.Protocol].
func (l Lease) Step(s LeaseState, e model.Event[LeaseMessage], out model.Effects[LeaseMessage]) LeaseState {
	store := model.Helper(2)
	switch m := e.Msg; {
	case e.Kind == model.Request:
		out.Send(server, LeaseMessage{Kind: request})
	case m.Kind == grant && out.Phase() == model.Waiting:
		s.Lease = m.Number
		out.Enter()
		out.Send(store, LeaseMessage{Kind: read, Number: s.Lease})
	case e.Kind == model.Exit:
		out.Send(store, LeaseMessage{Kind: write, Number: s.Lease})
		s.Lease = 0
	case m.Kind == done:
		out.Send(server, LeaseMessage{Kind: release, Number: m.Number})

	case m.Kind == read || m.Kind == write:
		s.Resource.serve(e, out, l.Fencing)

	case m.Kind == request:
		s.Queue = append(s.Queue, e.From)
	case m.Kind == release && m.Number == s.Issued, e.Kind == model.Timer:
		s.Holder = 0
		out.Cancel(expiry)
	}
	if s.Holder == 0 && len(s.Queue) > 0 {
		s.Holder, s.Issued = s.Queue.pop(), s.Issued+1
		out.Send(s.Holder, LeaseMessage{Kind: grant, Number: s.Issued})
		if l.Expiry != "never" {
			out.Arm(expiry)
		}
	}
	return s
}

// Rules implements [model.Ruler].
func (Lease) Rules() []model.Rule[LeaseState, LeaseMessage] {
	return resourceRules(func(s LeaseState) resource { return s.Resource })
}
