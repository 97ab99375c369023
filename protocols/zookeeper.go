package protocols

import (
	"fmt"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	create       Kind = "CREATE"
	created      Kind = "CREATED"
	list         Kind = "LIST"
	children     Kind = "CHILDREN"
	deleted      Kind = "DELETED"
	closeSession Kind = "CLOSE"
)

// ZooKeeper is the lock recipe of that service, whose ensemble is S1. A client opens
// a session, creates a numbered znode, and lists them all. If its own is the first it
// enters, and otherwise it watches the one before. A session's znodes are deleted
// when it is closed, or when the server has not heard from it for a whole Session.
//
// LIST is also the heartbeat, sent a third of a Session after the last answer. A call
// that takes another third has lost its connection. A holder then steps down. A
// waiting client connects again, once, and after that gives up.
//
// The answer to CREATE can be lost with the connection. A client that just creates
// again waits for ever behind its own first znode, which its heartbeats keep alive.
type ZooKeeper struct {
	Session time.Duration `opt:"session" default:"6s" help:"how long the server keeps a silent session"`
	Retry   string        `opt:"retry" choices:"find-own,create" help:"what follows a CREATE that has no answer"`
}

// A Znode is a place in line. Its name tells whose session created it.
type Znode struct {
	Number  int
	Client  model.Node
	Session int
}

func (z Znode) String() string { return fmt.Sprintf("%s-%d", z.session(), z.Number) }

// session names the znode's session, and so the server's timer for it.
func (z Znode) session() string { return fmt.Sprintf("%v.%d", z.Client, z.Session) }

// ZooKeeperState is a client or the server of [ZooKeeper].
type ZooKeeperState struct {
	// A client has a new Session for each request. Mine is the number of its znode.
	Session              int `dmx:"durable"`
	Mine                 int
	Calling, Reconnected bool
	// The server's.
	Line    Queue[Znode] `dmx:"durable"`
	Created int          `dmx:"durable"`
}

// ZooKeeperMessage is a call, its answer, or the DELETED that a watch brings.
type ZooKeeperMessage struct {
	Kind Kind
	// An answer belongs to the connection on which it was asked for.
	Session     int
	Reconnected bool
	Number      int
	Line        Queue[Znode]
}

type zooKeeperEffects = model.Effects[ZooKeeperMessage]

// About implements [model.Describer].
func (ZooKeeper) About() model.About {
	return model.About{
		Name: "zookeeper", Idea: "stand in line with a numbered znode, which lasts as long as its session",
		Network: model.FIFO, Timed: true, Promises: exclusionAndProgress,
		Helpers: 1, HelperNames: []string{"ensemble"},
	}
}

// Step implements [model.Protocol].
func (z ZooKeeper) Step(s ZooKeeperState, e model.Event[ZooKeeperMessage], out zooKeeperEffects) ZooKeeperState {
	if out.Self() == server {
		z.asServer(&s, e, out)
	} else {
		z.asClient(&s, e, out)
	}
	return s
}

func (z ZooKeeper) asClient(s *ZooKeeperState, e model.Event[ZooKeeperMessage], out zooKeeperEffects) {
	switch {
	case e.Kind == model.Request:
		s.Session++
		z.call(s, create, out)
	case e.Kind == model.Exit:
		s.close(out)
	case e.Timer == heartbeat:
		z.call(s, list, out)
	case e.Timer == timeout && (out.Phase() == model.Critical || s.Reconnected):
		s.close(out)
	case e.Timer == timeout && s.Mine == 0 && z.Retry == "create":
		s.Reconnected = true
		z.call(s, create, out)
	case e.Timer == timeout:
		s.Reconnected = true
		z.call(s, list, out)

	case out.Phase() == model.Idle || e.Msg.Session != s.Session:
	case e.Msg.Kind == deleted && !s.Calling:
		z.call(s, list, out)
	case e.Msg.Reconnected != s.Reconnected:
	case e.Msg.Kind == created:
		s.Mine = e.Msg.Number
		z.call(s, list, out)
	case e.Msg.Kind == children:
		z.findPlace(s, e.Msg.Line, out)
	}
}

// findPlace looks for the client's znode in the line.
func (z ZooKeeper) findPlace(s *ZooKeeperState, line Queue[Znode], out zooKeeperEffects) {
	place := slices.IndexFunc(line, func(n Znode) bool {
		return n.Client == out.Self() && n.Session == s.Session && (s.Mine == 0 || n.Number == s.Mine)
	})
	switch {
	case place < 0 && s.Mine == 0: // the CREATE never arrived
		z.call(s, create, out)
	case place < 0: // the session has expired
		s.close(out)
	default:
		s.Mine, s.Calling = line[place].Number, false
		out.Cancel(timeout)
		out.ArmFor(heartbeat, z.third())
		if place == 0 && out.Phase() == model.Waiting {
			out.Enter()
		}
	}
}

func (z ZooKeeper) third() time.Duration { return max(z.Session/3, 1) }

func (z ZooKeeper) call(s *ZooKeeperState, kind Kind, out zooKeeperEffects) {
	s.Calling = true
	out.Send(server, ZooKeeperMessage{Kind: kind, Session: s.Session, Reconnected: s.Reconnected})
	out.Cancel(heartbeat)
	out.ArmFor(timeout, z.third())
}

// close ends the session, and with it the wait or the hold.
func (s *ZooKeeperState) close(out zooKeeperEffects) {
	out.Send(server, ZooKeeperMessage{Kind: closeSession, Session: s.Session})
	out.Cancel(heartbeat)
	out.Cancel(timeout)
	*s = ZooKeeperState{Session: s.Session}
	withdraw(out)
}

func (z ZooKeeper) asServer(s *ZooKeeperState, e model.Event[ZooKeeperMessage], out zooKeeperEffects) {
	caller := Znode{Client: e.From, Session: e.Msg.Session}
	answer := e.Msg
	switch {
	case e.Msg.Kind == create:
		s.Created++
		caller.Number = s.Created
		s.Line = append(s.Line, caller)
		answer.Kind, answer.Number = created, s.Created
		out.Send(e.From, answer)
	case e.Msg.Kind == list:
		answer.Kind, answer.Line = children, s.Line
		out.Send(e.From, answer)
	case e.Msg.Kind == closeSession:
		s.endSession(caller.session(), out)
	case e.Kind == model.Timer:
		s.endSession(e.Timer, out)
	}
	for _, n := range s.Line {
		if n.session() == caller.session() || e.Kind == model.Restart {
			out.ArmFor(n.session(), z.Session)
		}
	}
}

// endSession deletes a session's znodes, and tells the clients that watch them.
func (s *ZooKeeperState) endSession(session string, out zooKeeperEffects) {
	out.Cancel(session)
	var kept Queue[Znode]
	for i, n := range s.Line {
		if n.session() == session {
			continue
		}
		kept = append(kept, n)
		if i > 0 && s.Line[i-1].session() == session {
			out.Send(n.Client, ZooKeeperMessage{Kind: deleted, Session: n.Session})
		}
	}
	s.Line = kept
}
