package reference

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A ticketed protocol has a random table of reactions, which keep, compare and send the
// timestamps of requests.
type ticketed struct {
	Seed                     uint64
	Timers, Detector, Helper bool
	// Careless compares timestamps without their nodes, Curious looks at the stamp of
	// every message, and Gossiping passes timestamps on to third nodes.
	Careless, Curious, Gossiping bool
}

type ticketedState struct {
	Mine model.Stamp
	Seen model.Ticket
	Bits uint8
}

// A ticketedMessage of kind 0 is sent by a request, and has its timestamp as its stamp.
type ticketedMessage struct {
	Kind  int
	About model.Ticket
}

func (t ticketed) GoString() string {
	type fields ticketed
	return fmt.Sprintf("%+v", fields(t))
}

func (t ticketed) About() model.About { return table{Detector: t.Detector, Helper: t.Helper}.About() }

func (t ticketed) compare(a, b model.Ticket) int {
	switch {
	case a.TS.IsZero() || b.TS.IsZero():
		return 2
	case t.Careless:
		return a.TS.Compare(b.TS)
	}
	return a.Compare(b)
}

func (t ticketed) Step(
	s ticketedState, e model.Event[ticketedMessage], out model.Effects[ticketedMessage],
) ticketedState {
	mine, theirs := model.Ticket{TS: s.Mine, Node: out.Self()}, e.Msg.About
	if e.Kind == model.Deliver && e.Msg.Kind == 0 {
		theirs = e.Ticket()
	}
	situation := []int{int(out.Self()), int(e.Kind), e.Msg.Kind, t.compare(mine, theirs), t.compare(s.Seen, theirs)}
	if t.Curious {
		situation = append(situation, e.Stamp.Compare(s.Mine))
	}
	dice := table{Seed: t.Seed}.dice(situation...)

	switch e.Kind {
	case model.Request:
		s.Mine = e.Stamp
		out.Send(t.someone(out, dice), ticketedMessage{})
		if dice.IntN(3) == 0 {
			out.Broadcast(ticketedMessage{Kind: 1, About: e.Ticket()})
		}
		if t.Timers && dice.IntN(2) == 0 {
			out.Arm("t")
		}
	case model.Deliver:
		s.Bits |= uint8(dice.IntN(4))
		if e.Msg.Kind < tableKinds && dice.IntN(2) == 0 {
			out.Send(e.From, ticketedMessage{e.Msg.Kind + 1, theirs})
		}
	case model.Exit:
		s.Mine, s.Bits = model.Stamp{}, s.Bits&uint8(dice.IntN(4))
		fallthrough
	default:
		if dice.IntN(2) == 0 {
			out.Send(t.someone(out, dice), ticketedMessage{tableKinds, mine})
		}
	}

	// Now and then the node answers the request that it has kept, and keeps another.
	if dice.IntN(2) == 0 {
		to := s.Seen.Node
		if t.Gossiping {
			to = t.someone(out, dice)
		}
		if !s.Seen.IsZero() && to != out.Self() {
			out.Send(to, ticketedMessage{tableKinds, s.Seen})
		}
		s.Seen = model.Ticket{}
		if e.Msg.Kind < tableKinds && (theirs.Node != out.Self() || t.Gossiping) {
			s.Seen = theirs
		}
	}
	if out.Phase() == model.Waiting && int(s.Bits) > int(t.Seed%3) {
		out.Enter()
	}
	return s
}

// someone may be the node itself.
func (t ticketed) someone(out model.Effects[ticketedMessage], dice *rand.Rand) model.Node {
	if t.Helper && dice.IntN(2) == 0 {
		return model.Helper(1)
	}
	return model.Node(1 + dice.IntN(out.N()))
}

// ForEachTicketed is [ForEach] for generated protocols that go by the order of requests.
func ForEachTicketed(t *testing.T, cases int, property func(*rapid.T, *system.System)) {
	t.Helper()
	generator := rapid.Custom(func(t *rapid.T) Case {
		dice := diceFrom(t)
		oneIn := func(n int) bool { return dice.IntN(n) == 0 }
		p := ticketed{
			Seed: dice.Uint64(), Timers: oneIn(3), Detector: oneIn(3), Helper: oneIn(4),
			Careless: oneIn(8), Curious: oneIn(10), Gossiping: oneIn(10),
		}
		return Case{system.Of(p), settings(dice, p.Detector), p}
	})
	forEach(t, cases, property, map[string]*rapid.Generator[Case]{"ticketed": generator})
}
