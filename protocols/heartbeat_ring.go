package protocols

import (
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

const (
	ping Kind = "PING"
	pong Kind = "PONG"
)

// HeartbeatRing is an [FTRing] with real heartbeats in place of the checker's failure
// detector. At each beat a node sends PING to its successor, and links past it if the
// last PING has no PONG yet. That is safe only if a round trip is shorter than a beat.
//
// A node that is told that it was DROPPED stays out, and gives up its requests. So
// with slow messages nobody may be served, and the ring promises only mutex.
type HeartbeatRing struct {
	Beat time.Duration `opt:"beat" default:"2s" help:"the time between heartbeats"`
}

// HeartbeatRingState is one node of a [HeartbeatRing].
type HeartbeatRingState struct {
	Ring FTRingState `dmx:"durable"`
	// Pinged is the node that owes a PONG.
	Pinged  model.Node
	Dropped bool
}

// About implements [model.Describer].
func (HeartbeatRing) About() model.About {
	return model.About{
		Idea:    "ft-ring with real heartbeats: link past a successor that misses one",
		Network: model.FIFO, Timed: true, Promises: []string{"mutex"},
	}
}

// Init implements [model.Initializer].
func (h HeartbeatRing) Init(out model.Effects[FTRingMessage]) HeartbeatRingState {
	out.ArmFor(heartbeat, h.Beat)
	return HeartbeatRingState{Ring: FTRing{}.Init(out)}
}

// Step implements [model.Protocol].
func (h HeartbeatRing) Step(
	s HeartbeatRingState, e model.Event[FTRingMessage], out model.Effects[FTRingMessage],
) HeartbeatRingState {
	switch {
	case s.Dropped || e.Msg.Kind == dropped:
		out.Cancel(heartbeat)
		withdraw(out)
		return HeartbeatRingState{Dropped: true}
	case e.Msg.Kind == ping:
		out.Send(e.From, FTRingMessage{Kind: pong})
	case e.Msg.Kind == pong && e.From == s.Pinged:
		s.Pinged = 0
	case e.Timer == heartbeat:
		if s.Pinged != 0 {
			s.Ring = FTRing{}.Step(s.Ring, model.Event[FTRingMessage]{Kind: model.Suspect, From: s.Pinged}, out)
		}
		s.Pinged = s.Ring.successor(out)
		out.Send(s.Pinged, FTRingMessage{Kind: ping})
		out.ArmFor(heartbeat, h.Beat)
	default:
		s.Ring = FTRing{}.Step(s.Ring, e, out)
	}
	if e.Kind == model.Join || e.Kind == model.Restart {
		out.ArmFor(heartbeat, h.Beat)
	}
	return s
}
