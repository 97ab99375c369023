package reference

import (
	"fmt"
	"math/rand/v2"
	"reflect"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// A Case is a small system to explore.
type Case struct {
	Protocol system.Protocol
	Settings model.Settings
	// Source is the protocol's Go value, for the log of a failure.
	Source fmt.GoStringer
}

// GoString keeps the log of a failure short.
func (c Case) GoString() string { return c.Source.GoString() + " with " + c.Settings.String() }

// A table is a protocol whose reaction to each situation is drawn from a seed.
type table struct {
	Seed uint64
	// Of 100 deliveries, this many send, and this many scramble the state. The
	// others set a bit, which is the kind of step that commutes.
	Sending, Scrambling int
	// Cyclic lets a message cause one of any kind, and so go round for ever.
	Cyclic, Timers, Clocked, Detector, Helper bool
}

// TableState is one node of a generated protocol.
type TableState struct {
	Bits uint8
	Kept bool `dmx:"durable"`
	// Mine is a model.Stamp or nil. In an interface it does not make the protocol clocked.
	Mine fmt.Stringer
}

const tableKinds = 3

func (t table) GoString() string {
	type fields table
	return fmt.Sprintf("%+v", fields(t))
}

func (t table) About() model.About {
	about := model.About{Clocked: t.Clocked, Detector: t.Detector}
	if t.Helper {
		about.Helpers = 1
	}
	return about
}

func (t table) dice(situation ...int) *rand.Rand {
	hash := uint64(1)
	for _, part := range situation {
		hash = (hash ^ uint64(part)) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	return rand.New(rand.NewPCG(t.Seed, hash))
}

func (t table) send(out model.Effects[uint8], dice *rand.Rand, leastKind int) {
	to := model.Node(dice.IntN(out.N()+t.About().Helpers) + 1)
	if int(to) > out.N() {
		to = model.Helper(1)
	}
	if to != out.Self() && leastKind < tableKinds {
		out.Send(to, uint8(leastKind+dice.IntN(tableKinds-leastKind)))
	}
}

func (t table) Init(out model.Effects[uint8]) TableState {
	dice := t.dice(int(out.Self()))
	if dice.IntN(3) == 0 {
		t.send(out, dice, 0)
	}
	return TableState{}
}

func (t table) Step(s TableState, e model.Event[uint8], out model.Effects[uint8]) TableState {
	earlier := 0
	if mine, ok := s.Mine.(model.Stamp); ok {
		earlier = 2 + mine.Compare(e.Stamp)
	}
	// Most reactions do not depend on the state, so that many commute, but not all.
	situation := []int{int(out.Self()), int(e.Kind), int(e.From), int(e.Msg)}
	dice := t.dice(situation...)
	special := t.dice(append(situation, int(s.Bits), int(out.Phase()), earlier)...)
	if special.IntN(100) < t.Scrambling {
		dice = special
		s.Bits = uint8(special.IntN(4))
		s.Kept = !s.Kept && special.IntN(4) == 0
	}
	switch e.Kind {
	case model.Request:
		t.send(out, dice, 0)
		if dice.IntN(2) == 0 {
			t.send(out, dice, 0)
		}
		if t.Clocked {
			s.Mine = e.Stamp
		}
	case model.Exit:
		s.Bits, s.Mine = s.Bits&uint8(dice.IntN(4)), nil
		t.send(out, dice, 1)
	case model.Deliver:
		s.Bits |= uint8(dice.IntN(3))
		if dice.IntN(100) < t.Sending && t.Cyclic {
			t.send(out, dice, 0)
		} else if dice.IntN(100) < t.Sending {
			t.send(out, dice, int(e.Msg)+1)
		}
	default:
		t.send(out, dice, tableKinds-1)
	}
	mayArm := e.Kind == model.Request || e.Msg < tableKinds-1 && e.Kind == model.Deliver
	if choice := dice.IntN(6); t.Timers && choice == 0 && mayArm {
		out.Arm("t")
	} else if choice == 1 {
		out.Cancel("t")
	}
	if out.Phase() == model.Waiting && t.dice(int(out.Self()), int(s.Bits)).IntN(4) <= int(s.Bits)-int(t.Seed%2) {
		out.Enter()
	}
	return s
}

// Generated draws a protocol with a random table of reactions.
func Generated() *rapid.Generator[Case] {
	return rapid.Custom(func(t *rapid.T) Case {
		dice := diceFrom(t)
		p := drawTable(dice)
		return Case{system.Of(p), settings(dice, p.Detector), p}
	})
}

func drawTable(dice *rand.Rand) table {
	return table{
		Seed: dice.Uint64(), Sending: 20 + dice.IntN(60), Scrambling: dice.IntN(30),
		Cyclic: dice.IntN(3) == 0, Timers: dice.IntN(3) == 0, Clocked: dice.IntN(2) == 0,
		Detector: dice.IntN(3) == 0, Helper: dice.IntN(4) == 0,
	}
}

// diceFrom evens out rapid's draws, which favour small values.
func diceFrom(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
}

func settings(dice *rand.Rand, detector bool) model.Settings {
	s := model.Settings{Nodes: 2 + dice.IntN(2)}
	s.Network = []model.Network{model.FIFO, model.Unordered, model.FIFO, model.Unordered, model.Causal}[dice.IntN(5)]
	s.Requesters = [][]model.Node{nil, {1, 2}, {2, model.Node(s.Nodes/3*2 + 1)}}[dice.IntN(3)]
	s.Rounds = []model.Rounds{{1}, {1}, {1}, {2}, {model.Unbounded}}[dice.IntN(5)]
	s.NoPrompts = dice.IntN(3) == 0
	faults := []model.Faults{
		{Crashes: 1}, {Crashes: 1, Restarts: 1}, {Drops: 1}, {Duplicates: 1}, {Leaves: 1}, {Joins: 1},
		{Joins: 1, Crashes: 1}, {Crashes: 2, Restarts: 1}, {Suspicions: 1},
	}
	if i := dice.IntN(2 * len(faults)); i < len(faults) && (detector || faults[i].Suspicions == 0) {
		s.Faults = faults[i]
	}
	s.CrashIdleOnly = s.Faults.Crashes > 0 && dice.IntN(3) == 0
	return s
}

// A mutant is a real protocol that goes wrong in about one situation in Rarity.
type mutant[S, M any] struct {
	Original model.Protocol[S, M]
	Seed     uint64
	Rarity   int
}

func (m mutant[S, M]) GoString() string {
	return fmt.Sprintf("mutant %d/%d of %#v", m.Seed, m.Rarity, m.Original)
}

func (m mutant[S, M]) About() model.About { return system.Of(m.Original).About() }

func (m mutant[S, M]) Init(out model.Effects[M]) (s S) {
	if original, ok := m.Original.(model.Initializer[S, M]); ok {
		s = original.Init(out)
	}
	return s
}

func (m mutant[S, M]) Step(s S, e model.Event[M], out model.Effects[M]) S {
	// Printing the whole message would read the numbers of its stamps.
	first := reflect.ValueOf(e.Msg)
	for first.Kind() == reflect.Struct {
		first = first.Field(0)
	}
	kind := "{" + first.String() + "    "
	dice := table{Seed: m.Seed}.dice(
		int(out.Self()), int(e.Kind), int(e.From), int(out.Phase()), int(kind[1]), int(kind[3]))
	switch dice.IntN(3 * m.Rarity) {
	case 0:
		return s
	case 1:
		return m.Original.Step(s, e, mute[M]{out})
	case 2:
		s = m.Original.Step(s, e, out)
		if out.Phase() == model.Waiting {
			out.Enter()
		}
		return s
	}
	return m.Original.Step(s, e, out)
}

// mute sends nothing to a single node.
type mute[M any] struct{ model.Effects[M] }

func (mute[M]) Send(model.Node, M) {}

func mutate[S, M any](original model.Protocol[S, M], dice *rand.Rand) Case {
	m := mutant[S, M]{original, dice.Uint64(), 8 << dice.IntN(6)}
	return Case{system.Of(m), settings(dice, false), m}
}

// Mutant draws a built-in protocol with a few of its reactions spoilt, or none.
func Mutant() *rapid.Generator[Case] {
	return rapid.Custom(func(t *rapid.T) Case {
		switch dice := diceFrom(t); dice.IntN(7) {
		case 0:
			return mutate(protocols.Central{Queue: []string{"", "lowest"}[dice.IntN(2)]}, dice)
		case 1:
			return mutate(protocols.Ring{}, dice)
		case 2:
			return mutate(protocols.FairRing{}, dice)
		case 3:
			return mutate(protocols.Lamport{Release: []string{"", "head"}[dice.IntN(2)]}, dice)
		case 4:
			return mutate(protocols.RicartAgrawala{}, dice)
		case 5:
			return mutate(protocols.Voting{Rescind: dice.IntN(2) == 0}, dice)
		default:
			return mutate(protocols.Maekawa{Rescind: dice.IntN(2) == 0}, dice)
		}
	})
}
