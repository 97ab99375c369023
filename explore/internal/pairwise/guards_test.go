package pairwise

import (
	"errors"
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// flawed is Ricart-Agrawala with one change.
type flawed struct{ flaw string }

type flawedState struct {
	Mine               model.Ticket
	Replied, Deferred  model.Set
	Prompted, Gossiped bool
}

type flawedMessage struct {
	Kind string
	TS   model.Stamp
}

func (flawed) About() model.About { return model.About{Network: model.FIFO} }

func (f flawed) defers(mine, theirs model.Ticket) bool {
	switch f.flaw {
	case "no tie-break":
		return mine.TS.Compare(theirs.TS) < 0
	case "higher first":
		return mine.TS.Compare(theirs.TS) < 0 || mine.TS == theirs.TS && mine.Node > theirs.Node
	case "as text":
		return mine.String() < theirs.String()
	}
	return mine.Before(theirs)
}

func (f flawed) Step(s flawedState, e model.Event[flawedMessage], out model.Effects[flawedMessage]) flawedState {
	waiting := out.Phase() == model.Waiting
	switch {
	case e.Kind == model.Request && f.flaw == "an instant inside" && out.Self() == 2:
		out.Enter()
		out.StepDown()
	case e.Kind == model.Request:
		s.Mine = e.Ticket()
		out.Broadcast(flawedMessage{Kind: "REQUEST"})
	case e.Msg.Kind == "REQUEST" && (out.Phase() == model.Critical || waiting && f.defers(s.Mine, e.Ticket())):
		s.Deferred.Add(e.From)
	case e.Msg.Kind == "REQUEST":
		out.Send(e.From, flawedMessage{Kind: "REPLY"})
		if f.flaw == "gossip" && out.Self() == 3 && e.From == 1 && !s.Gossiped {
			s.Gossiped = true
			out.Send(2, flawedMessage{"GOSSIP", e.Stamp})
		}
	case e.Msg.Kind == "REPLY":
		s.Replied.Add(e.From)
		if f.flaw == "own clock" {
			out.Send(out.Self(), flawedMessage{"LOOK", e.Stamp})
		}
	case e.Msg.Kind == "LOOK" && e.Stamp != e.Msg.TS && e.Stamp != s.Mine.TS:
		s.Deferred = model.Set{}
	case e.Kind == model.Exit:
		out.Multicast(s.Deferred, flawedMessage{Kind: "REPLY"})
		s = flawedState{}
	}
	barges := s.Prompted ||
		e.Msg.Kind == "REPLY" && f.flaw == "a reply's stamp" && e.Stamp == s.Mine.TS ||
		e.Msg.Kind == "GOSSIP" && !e.Msg.TS.IsZero()
	if out.Phase() == model.Waiting && (barges || s.Replied == out.Others()) {
		out.Enter()
	}
	return s
}

// promptable enters at once when it has been prompted.
type promptable struct{ flawed }

func (promptable) Prompted(s, _ flawedState) flawedState {
	s.Prompted = true
	return s
}

// unreleased is Lamport's algorithm in which a RELEASE is ignored.
type unreleased struct{ protocols.Lamport }

func (u unreleased) Step(
	s protocols.LamportState, e model.Event[protocols.Message], out model.Effects[protocols.Message],
) protocols.LamportState {
	if e.Msg.Kind == "RELEASE" {
		return s
	}
	return u.Lamport.Step(s, e, out)
}

// forgery is a ring in which P2 passes on a second token when it requests.
type forgery struct{ protocols.Ring }

func (f forgery) Step(s struct{}, e model.Event[protocols.Kind], out model.Effects[protocols.Kind]) struct{} {
	if e.Kind == model.Request && out.Self() == 2 {
		out.Send(3, "TOKEN")
	}
	return f.Ring.Step(s, e, out)
}

// pest has a server that P2 can keep busy for ever, though P2 always gives up.
type pest struct{}

type pestState struct{ Busy, Owed bool }

func (pest) About() model.About { return model.About{Helpers: 1, Network: model.FIFO, Clocked: true} }

func (pest) Step(s pestState, e model.Event[string], out model.Effects[string]) pestState {
	server := model.Helper(1)
	switch {
	case e.Kind == model.Request && out.Self() == 2:
		if !s.Busy {
			out.Send(server, "TRY")
		}
		s.Busy = true
		out.GiveUp()
	case e.Kind == model.Request || e.Msg == "RETRY":
		out.Send(server, "TRY")
	case e.Msg == "TRY" && e.From == 2:
		s.Busy = true
		out.Send(2, "NO")
	case e.Msg == "NO":
		s.Busy = false
		out.Send(server, "DONE")
	case e.Msg == "DONE":
		if s.Owed {
			out.Send(1, "RETRY")
		}
		s = pestState{}
	case e.Msg == "TRY" && s.Busy:
		s.Owed = true
	case e.Msg == "TRY":
		out.Send(1, "GRANT")
	case e.Msg == "GRANT":
		out.Enter()
	}
	return s
}

// refutes reports whether the reference explorer finds a violation.
func refutes(t fataler, sys *system.System, goal properties.Property, limit int) (violated, finished bool) {
	g, err := reference.Explore(sys, goal.Observes.Has(properties.Causality), limit)
	if err != nil {
		t.Fatal(err)
	}
	if g == nil {
		return false, false
	}
	return g.Nearest(goal) >= 0 || goal.Observes.Has(properties.Cycles) && g.ShortestLasso() >= 0, true
}

func TestEachGuardPreventsAWrongProof(t *testing.T) {
	two := model.Settings{Nodes: 3, Requesters: []model.Node{1, 2}}
	restart := model.Settings{Nodes: 3, Requesters: []model.Node{1, 2}, Faults: model.Faults{Crashes: 1, Restarts: 1}}
	reordering := model.Settings{Nodes: 2, Rounds: model.Rounds{6}, Network: model.Unordered}
	duplicate := model.Settings{Nodes: 3, Faults: model.Faults{Duplicates: 1}}
	for name, c := range map[string]struct {
		protocol system.Protocol
		settings model.Settings
		property string
		guard    obstacle
	}{
		"a tie":                {system.Of(flawed{"no tie-break"}), sized(2, 1), "mutex", errTie},
		"a message's stamp":    {system.Of(flawed{"a reply's stamp"}), two, "mutex", errReadsClock},
		"a stamp to itself":    {system.Of(flawed{"own clock"}), sized(3, 1), "deadlock", errReadsClock},
		"a stamp's number":     {system.Of(flawed{"as text"}), reordering, "mutex", errReadsNumber},
		"a third node's stamp": {system.Of(flawed{"gossip"}), two, "mutex", errUnknownTicket},
		"an instant inside":    {system.Of(flawed{"an instant inside"}), sized(2, 1), "mutex", errInstant},
		"a stale stamp":        {system.Of(unreleased{}), sized(2, 1), "deadlock", guardStaleAtRest},
		"a forged token":       {system.Of(forgery{}), sized(3, 1), "mutex", errSecondToken},
		"a duplicated token":   {system.Of(protocols.Ring{}), duplicate, "mutex", errSecondToken},
		"a restart":            {system.Of(flawed{}), restart, "mutex", errDoesNotApply},
		"a prompt":             {system.Of(promptable{}), sized(2, 1), "fifo", errDoesNotApply},
	} {
		t.Run(name, func(t *testing.T) {
			sys, goals := setUp(t, c.protocol, c.settings, c.property)
			if violated, _ := refutes(t, sys, goals[0], 50_000); !violated {
				t.Error("the reference finds no violation")
			}
			requireGuard(t, c.protocol, c.settings, c.property, c.guard)
		})
	}
}

// requireGuard sees that a property is proved if a guard is left out, and not otherwise.
func requireGuard(t *testing.T, p system.Protocol, settings model.Settings, property string, guard obstacle) {
	t.Helper()
	o := New(setUp(t, p, settings, property)).Prove(roomy(), 1, 0)
	if o.Proved != nil || !errors.Is(o.Stopped, ErrUnprovable) {
		t.Errorf("with the guard: %+v", o)
	}
	sys, goals := setUp(t, p, settings, property)
	unguarded := &Prover{sys: sys, goals: goals, meter: &meter{}, omitted: guard}
	if o := unguarded.Prove(roomy(), 1, 0); o.Proved == nil {
		t.Errorf("it is not proved without the guard either: %v", o.Stopped)
	}
}

// The clocks of this system drift apart without end, so the reference cannot search it.
func TestGivingUpCanStarveAnother(t *testing.T) {
	server := model.Helper(1)
	request := func(n model.Node) system.Step { return system.Step{Kind: model.Request, Node: n} }
	deliver := func(from, to model.Node) system.Step { return system.Step{Kind: model.Deliver, Node: to, Peer: from} }
	start := []system.Step{request(2), deliver(2, server), request(1), deliver(1, server)}
	cycle := []system.Step{
		deliver(server, 2), deliver(2, server), deliver(server, 1), request(2), deliver(2, server), deliver(1, server),
	}
	sys, _ := setUp(t, system.Of(pest{}), sized(2, inf))
	r := startOf(sys)
	for _, step := range slices.Concat(start, cycle, cycle, cycle) {
		r = r.after(t, step)
	}
	if starved, err := properties.Starved(r.World, cycle); !starved.Has(1) {
		t.Errorf("P1 does not starve: %v", err)
	}
	requireGuard(t, system.Of(pest{}), sized(2, inf), "starvation", guardGivingUp)
}

// touchy has P2 and P3 each tell P4 of a PING, and P4 panics at the second.
type touchy struct{}

func (touchy) Init(out model.Effects[string]) bool {
	if out.Self() == 1 {
		out.Send(2, "PING")
		out.Send(3, "PING")
	}
	return false
}

func (touchy) Step(told bool, e model.Event[string], out model.Effects[string]) bool {
	if e.Msg == "TOLD" && told {
		panic("told twice")
	}
	if e.Msg == "PING" {
		out.Send(4, "TOLD")
	}
	return told || e.Msg == "TOLD"
}

func TestAStepThatFailsEndsTheProof(t *testing.T) {
	o := New(setUp(t, system.Of(touchy{}), sized(4, 1), "mutex")).Prove(roomy(), 1, 0)
	if o.Proved != nil || !errors.Is(o.Stopped, errStepFails) {
		t.Errorf("got %+v", o)
	}
}

// meddler changes one of its own fields, in a step that few runs get to.
type meddler struct {
	flawed
	changed bool
}

func (m *meddler) Step(s flawedState, e model.Event[flawedMessage], out model.Effects[flawedMessage]) flawedState {
	if s.Deferred.Len() == 4 {
		m.changed = true
	}
	return m.flawed.Step(s, e, out)
}

func TestAnImpureStepIsReported(t *testing.T) {
	o := New(setUp(t, system.Of(&meddler{}), sized(5, 1), "mutex")).Prove(roomy(), 1, 0)
	if o.Proved != nil || !errors.As(o.Stopped, new(*system.Mistake)) {
		t.Errorf("got %+v", o)
	}
}
