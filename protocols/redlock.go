package protocols

import "github.com/dmxcheck/dmxcheck/model"

const (
	setKey Kind = "SET"
	keySet Kind = "OK"
	busy   Kind = "BUSY"
	unlock Kind = "UNLOCK"
	up     Kind = "UP"

	validity = "validity"
	retry    = "retry"

	redlockServers = 3
)

var redlockResource = model.Helper(redlockServers + 1)

// Redlock asks independent servers, S1 to S3 in turn, to set a key that expires. A
// client that gets a majority before its own timer says that too much time has
// passed enters, and uses the resource, S4. Otherwise it unlocks and tries again.
// The failure detector stands for the timeout after which it skips a server.
//
// Redlock itself has no fencing tokens. The option makes one up: one more than the
// highest that the client's servers have seen used. An expiry or a restart can give
// two holders the same, so the resource, though safe, may refuse the rightful one.
type Redlock struct {
	Fencing bool   `opt:"fencing" help:"make fencing tokens from what the servers remember; the resource refuses one lower than it has seen"`
	Expiry  string `opt:"expiry" choices:"any-time,never" help:"when a key may expire"`
}

// RedlockState is a client, a server or the resource of a [Redlock].
type RedlockState struct {
	// A client's attempt: the server that it is at, those that said OK, and whether
	// it has taken too long.
	Asking  model.Node
	Granted model.Set
	Late    bool
	Writing bool
	// Silent are the servers that it skips.
	Silent model.Set
	// Session changes when it stops waiting for an answer, which may yet come.
	Session int `dmx:"durable"`

	// Fence is a client's fencing token, or the highest that a server has seen used.
	Fence int
	// Key is the client for which a server has set it. A restart forgets it.
	Key model.Node

	Resource resource `dmx:"durable"`
}

// About implements [model.Describer].
func (Redlock) About() model.About {
	return model.About{
		Idea:    "set an expiring key on a majority of servers, before time runs out",
		Network: model.FIFO, Helpers: redlockServers + 1, Detector: true,
	}
}

// Step implements [model.Protocol].
func (r Redlock) Step(s RedlockState, e model.Event[LeaseMessage], out model.Effects[LeaseMessage]) RedlockState {
	switch {
	case e.Msg.Kind == read || e.Msg.Kind == write:
		s.Resource.serve(e, out, r.Fencing)
	case out.Self().IsHelper():
		r.asServer(&s, e, out)
	default:
		s.asClient(e, out)
	}
	return s
}

func (s *RedlockState) asClient(e model.Event[LeaseMessage], out model.Effects[LeaseMessage]) {
	switch m, current := e.Msg, e.Msg.Session == s.Session; {
	case e.Kind == model.Request && !s.Writing, e.Timer == retry:
		out.Arm(validity)
		s.askAfter(model.Helper(0), out)
	case (m.Kind == keySet || m.Kind == busy) && current && e.From == s.Asking:
		if m.Kind == keySet {
			s.Granted.Add(e.From)
			s.Fence = max(s.Fence, m.Number)
		}
		s.askAfter(e.From, out)
	case e.Timer == validity:
		s.Late = true
	case e.Kind == model.Exit:
		out.Send(redlockResource, LeaseMessage{write, s.Fence, s.Session})
		s.Writing = true
	case m.Kind == done && current && s.Writing:
		s.unlock(s.Fence, out)

	case e.Kind == model.Suspect && e.From.IsHelper():
		if s.Silent.Add(e.From); e.From == s.Asking {
			s.Session++
			s.askAfter(e.From, out)
		}
	case m.Kind == up:
		s.Silent.Remove(e.From)
	case e.Kind == model.Restart:
		s.Session++
	}
}

// askAfter goes on to the next server, or after the last one ends the attempt.
func (s *RedlockState) askAfter(server model.Node, out model.Effects[LeaseMessage]) {
	for s.Asking = server + 1; s.Asking < redlockResource; s.Asking++ {
		if !s.Silent.Has(s.Asking) {
			out.Send(s.Asking, LeaseMessage{Kind: setKey, Session: s.Session})
			return
		}
	}
	out.Cancel(validity)
	if s.Late || s.Granted.Len() <= redlockServers/2 {
		s.unlock(0, out)
		return
	}
	s.Asking, s.Granted = 0, model.Set{}
	out.Enter()
	out.Send(redlockResource, LeaseMessage{read, s.Fence, s.Session})
}

// unlock ends an attempt, and tells the servers which fencing token it used, if any.
func (s *RedlockState) unlock(used int, out model.Effects[LeaseMessage]) {
	for server := model.Helper(1); server < redlockResource; server++ {
		if !s.Silent.Has(server) {
			out.Send(server, LeaseMessage{Kind: unlock, Number: used})
		}
	}
	if *s = (RedlockState{Silent: s.Silent, Session: s.Session}); out.Phase() == model.Waiting {
		out.Arm(retry)
	}
}

func (r Redlock) asServer(s *RedlockState, e model.Event[LeaseMessage], out model.Effects[LeaseMessage]) {
	s.Fence = max(s.Fence, e.Msg.Number)
	switch m := e.Msg; {
	case m.Kind == setKey && s.Key != 0:
		out.Send(e.From, LeaseMessage{Kind: busy, Session: m.Session})
	case m.Kind == setKey:
		s.Key = e.From
		answer := LeaseMessage{Kind: keySet, Session: m.Session}
		if r.Fencing {
			answer.Number = s.Fence + 1
		}
		out.Send(e.From, answer)
		if r.Expiry != "never" {
			out.Arm(expiry)
		}
	case m.Kind == unlock && s.Key == e.From, e.Kind == model.Timer:
		s.Key = 0
		out.Cancel(expiry)
	case e.Kind == model.Restart:
		out.Broadcast(LeaseMessage{Kind: up})
	}
}

// Rules implements [model.Ruler].
func (Redlock) Rules() []model.Rule[RedlockState, LeaseMessage] {
	return resourceRules(func(s RedlockState) resource { return s.Resource })
}
