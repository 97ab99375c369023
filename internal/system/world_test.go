package system_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A diary is the events that a node has seen.
type diary struct {
	Seen  []string
	Steps int `dmx:"durable"`
}

type effects = model.Effects[string]

// A puppet writes each event in its diary, and does what its script says about it.
type puppet struct {
	about  model.About
	script script
}

// A script is keyed by a node and an event: "P1 request", "P2 deliver a".
type script map[string]func(effects)

func (p puppet) About() model.About { return p.about }

func (p puppet) Step(d diary, e model.Event[string], out effects) diary {
	event := strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Msg, e.Timer)), " ")
	if act := p.script[fmt.Sprint(out.Self(), " ", event)]; act != nil {
		act(out)
	}
	if e.From != out.Self() {
		event += fmt.Sprint(" from ", e.From)
	}
	if !e.Stamp.IsZero() {
		event += fmt.Sprint(" at ", e.Stamp)
	}
	return diary{append(d.Seen, event), d.Steps + 1}
}

func send(to model.Node, messages ...string) func(effects) {
	return func(out effects) {
		for _, m := range messages {
			out.Send(to, m)
		}
	}
}

// A stage is a world whose steps go by names such as "P2 deliver a".
type stage struct {
	*testing.T
	*system.World
}

func start(t *testing.T, p model.Protocol[diary, string], settings model.Settings) stage {
	t.Helper()
	sys, err := system.New(system.Of(p), settings)
	if err != nil {
		t.Fatal(err)
	}
	return stage{t, sys.Start()}
}

func (s stage) name(step system.Step) string {
	name := fmt.Sprint(step.Node, " ", step.Category(s.Call(step).Message))
	if step.Peer != 0 && s.Call(step).Message.IsNotice() {
		name += " " + step.Peer.String()
	}
	return name
}

func (s stage) do(names ...string) {
	s.Helper()
	for _, name := range names {
		steps := s.Steps(true)
		i := slices.IndexFunc(steps, func(step system.Step) bool { return s.name(step) == name })
		if i < 0 || !s.Enabled(steps[i], true) {
			s.Fatalf("%s cannot happen", name)
		}
		if _, err := s.Do(steps[i]); err != nil {
			s.Fatal(err)
		}
	}
}

// offers checks all the enabled steps of a kind.
func (s stage) offers(kind model.Kind, want ...string) {
	s.Helper()
	var got []string
	for _, step := range s.Steps(true) {
		if step.Kind == kind {
			got = append(got, s.name(step))
		}
	}
	if !slices.Equal(got, want) {
		s.Errorf("the %v steps are %q, want %q", kind, got, want)
	}
}

func (s stage) hasSeen(node model.Node, want ...string) {
	s.Helper()
	if got := s.Local(node).Vars.Fields()[0].Value; got != fmt.Sprintf("%q", want) {
		s.Errorf("%v has seen %s, want %q", node, got, want)
	}
}

func TestNetworks(t *testing.T) {
	// P1 sends a and b to P3, and then tells P2, which sends d to P3.
	p := puppet{script: script{
		"P1 request":   func(out effects) { send(3, "a", "b")(out); out.Send(2, "c") },
		"P2 deliver c": send(3, "d"),
	}}
	for network, want := range map[model.Network][]string{
		0:            {"P3 deliver a", "P3 deliver b", "P3 deliver d"},
		model.FIFO:   {"P3 deliver a", "P3 deliver d"},
		model.Causal: {"P3 deliver a"},
	} {
		s := start(t, p, model.Settings{Nodes: 3, Network: network})
		s.do("P1 request", "P2 deliver c")
		s.offers(model.Deliver, want...)
		s.do("P3 deliver a", "P3 deliver b")
		s.offers(model.Deliver, "P3 deliver d")
	}
}

func TestOrderIsPartOfTheStateOnlyIfTheNetworkKeepsIt(t *testing.T) {
	for network, same := range map[model.Network]bool{model.Unordered: true, model.FIFO: false} {
		after := func(messages ...string) string {
			s := start(t, puppet{script: script{"P1 request": send(2, messages...)}},
				model.Settings{Nodes: 2, Network: network})
			s.do("P1 request")
			return s.Fingerprint()
		}
		if (after("a", "b") == after("b", "a")) != same || after("a") == after("a", "a") {
			t.Errorf("the %v network confuses or splits states", network)
		}
	}
}

func TestPhasesAndRounds(t *testing.T) {
	p := puppet{about: model.About{Helpers: 1}, script: script{"P2 request": effects.Enter}}
	s := start(t, p,
		model.Settings{Nodes: 3, Requesters: []model.Node{2, 1}, Rounds: model.Rounds{2, 1}, NoPrompts: true})
	s.offers(model.Request, "P1 request", "P2 request")
	s.do("P1 request", "P2 request")
	s.offers(model.Request)
	s.offers(model.Exit, "P2 exit")
	s.do("P2 exit", "P2 request", "P2 exit")
	s.offers(model.Request)
	if s.In(model.Waiting) != model.SetOf(1) || s.In(model.Idle) != model.SetOf(2, 3, model.Helper(1)) || s.Obliged() {
		t.Errorf("waiting %v, idle %v, obliged %v", s.In(model.Waiting), s.In(model.Idle), s.Obliged())
	}
}

func TestMessagesToSelfAreHandledInOrderWithinTheStep(t *testing.T) {
	s := start(t, puppet{script: script{"P1 request": send(1, "a", "b"), "P1 deliver a": send(1, "c")}},
		model.Settings{Nodes: 1})
	s.do("P1 request")
	s.hasSeen(1, "request", "deliver a", "deliver b", "deliver c")
	s.offers(model.Deliver)
}

func TestTimers(t *testing.T) {
	s := start(t, puppet{script: script{
		"P1 request": func(out effects) { out.Arm("b"); out.Arm("a"); out.Arm("a"); out.Arm("c") },
		"P1 timer a": func(out effects) { out.Cancel("b"); out.Cancel("unknown") },
	}}, model.Settings{Nodes: 1})
	s.do("P1 request")
	earlier := stage{t, s.Clone()}
	s.do("P1 timer a")
	s.offers(model.Timer, "P1 timer c")
	earlier.offers(model.Timer, "P1 timer a", "P1 timer b", "P1 timer c")
	s.do("P1 timer c")
	if s.Obliged() || !earlier.Obliged() {
		t.Error("a run is obliged to go on exactly while a timer is armed")
	}
}

func TestDropsAndDuplicates(t *testing.T) {
	s := start(t, puppet{script: script{"P1 request": send(2, "a", "b", "c")}},
		model.Settings{Nodes: 2, Network: model.FIFO, Faults: model.Faults{Drops: 1, Duplicates: 1}})
	s.do("P1 request")
	s.offers(model.Drop, "P2 drop a")
	s.do("P2 drop a", "P2 duplicate b", "P2 deliver b")
	s.hasSeen(2, "deliver b from P1", "deliver b from P1")
	s.offers(model.Drop)
	s.offers(model.Duplicate)
	s.offers(model.Deliver, "P2 deliver c")
}

func TestCrash(t *testing.T) {
	s := start(t, puppet{script: script{
		"P1 request":   func(out effects) { out.Send(2, "a"); out.Arm("t"); out.Enter() },
		"P2 request":   send(1, "b"),
		"P2 deliver a": send(1, "c"),
	}}, model.Settings{Nodes: 2, Faults: model.Faults{Crashes: 1}})
	s.do("P1 request", "P2 request", "P1 crash")
	s.hasSeen(1)
	s.offers(model.Deliver, "P2 deliver a")
	s.do("P2 deliver a")
	if len(s.Steps(true)) > 0 || s.Obliged() || s.In(model.Down) != model.SetOf(1) {
		t.Errorf("still possible: %v", s.Steps(true))
	}
}

func TestCrashIdleOnly(t *testing.T) {
	for _, rounds := range []int{1, model.Unbounded} {
		s := start(
			t,
			puppet{about: model.About{Helpers: 1}, script: script{"P1 request": effects.Enter}},
			model.Settings{
				Nodes:         2,
				Rounds:        model.Rounds{rounds},
				Faults:        model.Faults{Crashes: 1},
				CrashIdleOnly: true,
			},
		)
		s.do("P1 request", "P1 exit")
		s.offers(model.Crash, "P2 crash", "S1 crash")
	}
}

func TestTheDetectorReportsACrashAfterTheLastMessage(t *testing.T) {
	s := start(t, puppet{model.About{Detector: true, Network: model.FIFO}, script{"P1 request": send(2, "a")}},
		model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1, Drops: 1}})
	s.do("P1 request", "P1 crash")
	s.offers(model.Suspect, "P3 suspect P1")
	s.offers(model.Drop, "P2 drop a")
	s.do("P2 deliver a", "P2 suspect P1")
	s.hasSeen(2, "deliver a from P1", "suspect from P1")
}

func TestAFalseAlarmLooksLikeATrueOne(t *testing.T) {
	s := start(t, puppet{model.About{Detector: true}, script{}},
		model.Settings{Nodes: 2, Faults: model.Faults{Suspicions: 1}})
	s.offers(model.FalseAlarm, "P1 false-alarm P2", "P2 false-alarm P1")
	s.do("P2 false-alarm P1")
	s.hasSeen(2, "suspect from P1")
	s.offers(model.FalseAlarm)
}

// born starts with an entry in its diary, and greets P1.
type born struct{ puppet }

func (born) Init(out effects) diary {
	if out.Self() != 1 {
		out.Send(1, "hello")
	}
	return diary{Seen: []string{fmt.Sprint("founders ", out.Founders())}}
}

func TestARestartKeepsOnlyDurableFieldsAndRoundsUsed(t *testing.T) {
	s := start(t, born{puppet{about: model.About{Clocked: true}}},
		model.Settings{Nodes: 2, Faults: model.Faults{Crashes: 1, Restarts: 1}})
	s.do("P2 request", "P2 crash", "P2 restart")
	s.hasSeen(2, "founders {P1,P2}", "restart")
	s.offers(model.Request, "P1 request")
	s.offers(model.Deliver, "P1 deliver hello")
	if l := s.Local(2); l.Vars.Fields()[1].Value != "2" || l.Clock != 0 {
		t.Errorf("variables %v, clock %d", l.Vars.Fields(), l.Clock)
	}
}

func TestLeaveAndJoin(t *testing.T) {
	s := start(t, born{puppet{model.About{Detector: true}, script{"P2 leave": send(1, "bye")}}},
		model.Settings{Nodes: 3, Faults: model.Faults{Leaves: 1, Joins: 1}})
	s.offers(model.Request, "P1 request", "P2 request")
	s.do("P1 request")
	s.offers(model.Leave, "P2 leave")
	s.do("P2 leave", "P3 join")
	s.hasSeen(3, "founders {P1,P2}", "join")
	s.offers(model.Deliver, "P1 deliver hello", "P1 deliver bye")
	s.offers(model.Suspect, "P1 suspect P2", "P3 suspect P2")
}

func TestANewcomerNoticesThoseYetToJoin(t *testing.T) {
	s := start(t, puppet{model.About{Detector: true}, script{}},
		model.Settings{Nodes: 3, Faults: model.Faults{Joins: 2}})
	s.do("P2 join")
	s.offers(model.Suspect, "P2 suspect P3")
}

// gossip learns all that its prompter has seen.
type gossip struct{ puppet }

func (gossip) Prompted(d, by diary) diary {
	d.Seen = append(d.Seen, "heard of "+by.Seen[0])
	clear(by.Seen) // it is a copy
	return d
}

func TestClocksAndPrompts(t *testing.T) {
	s := start(t, gossip{puppet{model.About{Clocked: true}, script{"P2 request": send(3, "a")}}},
		model.Settings{Nodes: 4})
	s.do("P1 request")
	s.offers(model.Request, "P2 request", "P2 request P1", "P3 request", "P3 request P1", "P4 request", "P4 request P1")
	s.do("P2 request P1", "P3 deliver a", "P3 request", "P4 request")
	s.hasSeen(1, "request at 1")
	s.hasSeen(2, "heard of request at 1", "request at 2")
	s.hasSeen(3, "deliver a from P2 at 2", "request at 3")
	for node, want := range map[model.Node]model.Set{1: {}, 2: model.SetOf(1), 3: model.SetOf(1, 2), 4: {}} {
		if got := s.Ahead(node); got != want {
			t.Errorf("ahead of %v are %v, want %v", node, got, want)
		}
	}
}

func TestAMistakeLeavesTheWorldAsItWas(t *testing.T) {
	s := start(t,
		puppet{script: script{"P1 request": func(out effects) { out.Send(2, "a"); out.Enter(); out.Enter() }}},
		model.Settings{Nodes: 2})
	before := s.Fingerprint()
	_, err := s.Do(system.Step{Kind: model.Request, Node: 1})
	if err == nil || !strings.Contains(err.Error(), "already inside (world_test.go:") || s.Fingerprint() != before {
		t.Errorf("error %v, changed %v", err, s.Fingerprint() != before)
	}
}
