package pairwise

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

type fataler interface{ Fatal(...any) }

const inf = model.Unbounded

func sized(nodes, rounds int) model.Settings {
	return model.Settings{Nodes: nodes, Rounds: model.Rounds{rounds}}
}

func setUp(t fataler, p system.Protocol, s model.Settings, names ...string) (*system.System, []properties.Property) {
	sys, err := system.New(p, s)
	if err != nil {
		t.Fatal(err)
	}
	goals, err := properties.Select(p, names...)
	if err != nil {
		t.Fatal(err)
	}
	return sys, goals
}

func roomy() *limits.Meter { return limits.NewMeter(context.Background(), 1<<40) }

func proved(o Outcome) string { return strings.Join(properties.Names(o.Proved), " ") }

// Where there are counts, they are those of an independent program that has the protocols
// compiled in.
func TestWhatIsProved(t *testing.T) {
	const allFour = "mutex deadlock starvation fifo"
	unordered := model.Settings{Nodes: 2, Network: model.Unordered}
	faulty := model.Settings{Nodes: 4, Faults: model.Faults{Crashes: 1, Drops: 1}}
	for name, c := range map[string]struct {
		protocol      system.Protocol
		settings      model.Settings
		want          string
		locals, steps int64
	}{
		"ricart-agrawala": {system.Of(protocols.RicartAgrawala{}), sized(5, inf), allFour, 5 * 257, 6505},
		"lamport":         {system.Of(protocols.Lamport{}), sized(4, inf), allFour, 0, 0},
		"maekawa-rescind": {system.Of(protocols.Maekawa{Rescind: true}), sized(7, inf), "mutex deadlock", 7 * 65, 2744},
		"maekawa":         {system.Of(protocols.Maekawa{}), sized(7, inf), "mutex", 0, 0},
		"voting":          {system.Of(protocols.Voting{}), sized(3, 2), "mutex", 3 * 141, 1716},
		"voting for ever": {system.Of(protocols.Voting{}), sized(3, inf), "mutex", 0, 0},
		"voting-rescind":  {system.Of(protocols.Voting{Rescind: true}), sized(3, 1), "mutex deadlock starvation", 0, 0},
		"central":         {system.Of(protocols.Central{}), sized(4, 2), "mutex deadlock starvation", 0, 0},
		"ring":            {system.Of(protocols.Ring{}), sized(30, inf), "mutex deadlock", 0, 0},
		"raymond":         {system.Of(protocols.Raymond{}), sized(15, inf), "mutex deadlock", 0, 0},
		"suzuki-kasami":   {system.Of(protocols.SuzukiKasami{}), sized(4, 1), "mutex", 0, 0},
		"higher first":    {system.Of(flawed{"higher first"}), sized(3, inf), allFour, 0, 0},
		"unordered":       {system.Of(protocols.Lamport{}), unordered, "deadlock starvation", 0, 0},
		"faults":          {system.Of(protocols.RicartAgrawala{}), faulty, "mutex fifo", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			o := New(setUp(t, c.protocol, c.settings)).Prove(roomy(), 2, 0)
			if proved(o) != c.want {
				t.Errorf("proved %q, want %q; stopped: %v", proved(o), c.want, o.Stopped)
			}
			if c.steps != 0 && (o.Locals != c.locals || o.Steps != c.steps) {
				t.Errorf("%d locals and %d steps, want %d and %d", o.Locals, o.Steps, c.locals, c.steps)
			}
		})
	}
}

func TestRulesThatReadOneNode(t *testing.T) {
	type state = protocols.LamportState
	type view = model.View[state, protocols.Message]
	always := func(name string, kept func(view) bool) system.Rule {
		return system.RuleOf(model.Rule[state, protocols.Message]{Name: name, Always: kept})
	}
	p := system.Of(protocols.Lamport{}).WithRules(
		always("fits", func(v view) bool { return len(v.Vars(2).Queue) <= 3 }),
		always("too small", func(v view) bool { return len(v.Vars(2).Queue) <= 2 }),
		always("no tie", func(v view) bool {
			queue := v.Vars(2).Queue
			return len(queue) < 2 || queue[0].TS != queue[1].TS
		}),
		always("a second node", func(v view) bool { return v.Phase(2) == model.Idle || v.Phase(1) != model.Critical }),
		always("the network", func(v view) bool { return v.Phase(2) == model.Idle || len(v.InFlight(2)) == 0 }),
	)
	names := []string{"fits", "too small", "no tie", "a second node", "the network"}
	o := New(setUp(t, p, sized(3, inf), append(names, "lamport-quiz", "lamport-quiz-premise")...)).Prove(roomy(), 2, 0)
	if want := "fits lamport-quiz"; proved(o) != want {
		t.Errorf("proved %q, want %q", proved(o), want)
	}
}

func TestWorkersAndBudgetsChangeNothing(t *testing.T) {
	rescind := system.Of(protocols.Maekawa{Rescind: true})
	want := New(setUp(t, rescind, sized(4, inf))).Prove(roomy(), 1, 0)

	p := New(setUp(t, rescind, sized(4, inf)))
	calls := 0
	got := Outcome{Stopped: limits.ErrBudget}
	for budget := int64(100); errors.Is(got.Stopped, limits.ErrBudget); budget *= 2 {
		got = p.Prove(roomy(), 4, budget)
		calls++
	}
	same := proved(got) == proved(want) && got.Locals == want.Locals && got.Steps == want.Steps
	if !same || calls < 3 || len(want.Proved) == 0 {
		t.Errorf("in %d calls, %+v; at once, %+v", calls, got, want)
	}
}

func TestLimitsEndAProof(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, meter := range map[error]*limits.Meter{
		context.Canceled: limits.NewMeter(cancelled, 1<<40),
		limits.ErrMemory: limits.NewMeter(t.Context(), 1<<20),
		limits.ErrBudget: roomy(),
	} {
		// Its counters have no end.
		o := New(setUp(t, system.Of(protocols.SuzukiKasami{}), sized(3, inf))).Prove(meter, 2, 20_000)
		if !errors.Is(o.Stopped, want) || o.Proved != nil {
			t.Errorf("got %+v, want %v", o, want)
		}
	}
}
