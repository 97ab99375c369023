package tracing_test

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// wanderInto takes uniformly random steps until it meets a violation or a mistake.
func wanderInto(
	t testing.TB, protocol system.Protocol, settings model.Settings, name string,
) (*system.System, properties.Property, tracing.Run) {
	t.Helper()
	sys, err := system.New(protocol, settings)
	if err != nil {
		t.Fatal(err)
	}
	chosen, err := properties.Select(protocol, name)
	if err != nil {
		t.Fatal(err)
	}
	p, rng := chosen[0], rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var run tracing.Run
		for w := sys.Start(); len(run.Steps) < 100*settings.Nodes*settings.Nodes; {
			steps := w.Steps(name == properties.FIFO)
			if len(steps) == 0 {
				break
			}
			step := steps[rng.IntN(len(steps))]
			var before *system.World
			if p.IsScenario() {
				before = w.Clone()
			}
			run.Steps = append(run.Steps, step)
			if _, err := w.Do(step); err != nil {
				return sys, p, run
			}
			if violated, _ := p.Violated(before, step, w); violated {
				return sys, p, run
			}
		}
	}
	t.Fatalf("no run violates %s", name)
	return nil, p, tracing.Run{}
}

// fragileServer panics when three requests are queued.
type fragileServer struct{ protocols.Central }

func (f fragileServer) Step(
	s protocols.CentralState, e model.Event[protocols.Kind], out model.Effects[protocols.Kind],
) protocols.CentralState {
	s = f.Central.Step(s, e, out)
	if len(s.Queue) == 3 {
		panic("queue full")
	}
	return s
}

func TestShrinkLeavesNothingToTakeOut(t *testing.T) {
	three := model.Rounds{3}
	for _, c := range []struct {
		name, property, ending string
		protocol               system.Protocol
		settings               model.Settings
		atMost                 int
	}{
		{"split vote", "deadlock", "deadlock", system.Of(protocols.Voting{}), model.Settings{Nodes: 10, Rounds: three},
			50},
		{"lost message", "deadlock", "deadlock", system.Of(protocols.RicartAgrawala{}),
			model.Settings{Nodes: 6, Rounds: three, Faults: model.Faults{Drops: 3}}, 11},
		{"crash", "starvation", "starvation", system.Of(protocols.Lamport{}),
			model.Settings{Nodes: 5, Rounds: three, Faults: model.Faults{Crashes: 2}}, 10},
		{"two tokens", "mutex", "mutex", system.Of(protocols.Ring{}),
			model.Settings{Nodes: 5, Rounds: three, Faults: model.Faults{Duplicates: 2}}, 10},
		{"overtaking messages", "mutex", "mutex", system.Of(protocols.Lamport{}),
			model.Settings{Nodes: 3, Rounds: three, Network: model.Unordered}, 12},
		{"prompt", "fifo", "fifo", system.Of(protocols.Central{}), model.Settings{Nodes: 8, Rounds: three}, 4},
		{"causal", "deadlock", "deadlock", system.Of(protocols.Maekawa{}),
			model.Settings{Nodes: 7, Rounds: three, Network: model.Causal}, 30},
		{"scenario", "lamport-quiz-premise", "lamport-quiz-premise", system.Of(protocols.Lamport{}),
			model.Settings{Nodes: 4, Rounds: three}, 12},
		{"panic", "fifo", counterexamples.Mistake, system.Of(fragileServer{}),
			model.Settings{Nodes: 8, Rounds: three, NoPrompts: true}, 8},
	} {
		t.Run(c.name, func(t *testing.T) {
			sys, p, long := wanderInto(t, c.protocol, c.settings, c.property)
			endsAlike := func(run tracing.Run) bool {
				trace, err := tracing.Record(sys, p, run)
				return err == nil && trace.Property == c.ending
			}
			short := tracing.Shrink(t.Context(), sys, p, long)
			t.Logf("%d steps became %d", len(long.Steps), len(short.Steps))
			if !endsAlike(short) || len(short.Steps) > c.atMost {
				t.Fatalf("want at most %d steps that end in %s, got %v", c.atMost, c.ending, short)
			}
			for i := range short.Steps {
				if endsAlike(tracing.Run{Steps: slices.Concat(short.Steps[:i], short.Steps[i+1:])}) {
					t.Errorf("step %d can be taken out", i+1)
				}
			}
			if again := tracing.Shrink(t.Context(), sys, p, long); !reflect.DeepEqual(again, short) {
				t.Errorf("a second shrinking gave %v, not %v", again, short)
			}
		})
	}
}

func TestShrinkKeepsTheRunWhenItCannotWork(t *testing.T) {
	sys, p, long := wanderInto(t, system.Of(protocols.Voting{}), model.Settings{Nodes: 5}, properties.Deadlock)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := tracing.Shrink(ended, sys, p, long); !reflect.DeepEqual(got, long) {
		t.Errorf("with no time, got %v", got)
	}
	harmless := tracing.Run{Steps: long.Steps[:3]}
	if got := tracing.Shrink(t.Context(), sys, p, harmless); !reflect.DeepEqual(got, harmless) {
		t.Errorf("with no violation, got %v", got)
	}
}

// wearing panics at its thousandth request, so that no step of a run can go.
type wearing struct{ calls *int }

func (w wearing) Step(requests int, e model.Event[int], out model.Effects[int]) int {
	*w.calls++
	if e.Kind != model.Request {
		return requests
	}
	if requests == 999 {
		panic("worn out")
	}
	out.Enter()
	return requests + 1
}

func TestShrinkKeepsToItsEffort(t *testing.T) {
	const effort = 50_000
	calls := 0
	sys := must(system.New(system.Of(wearing{&calls}), model.Settings{Nodes: 1, Rounds: model.Rounds{1000}}))
	round := []system.Step{{Kind: model.Request, Node: 1}, {Kind: model.Exit, Node: 1}}
	long := tracing.Run{Steps: append(slices.Repeat(round, 999), round[0])}
	got := tracing.ShrinkWithEffort(t.Context(), sys, must(properties.Select(sys.Protocol()))[0], long, effort)
	if !reflect.DeepEqual(got, long) || calls > effort+2*len(long.Steps) {
		t.Errorf("%d steps became %d, in %d calls", len(long.Steps), len(got.Steps), calls)
	}
}

func BenchmarkShrink(b *testing.B) {
	sys, p, long := wanderInto(b, system.Of(protocols.Voting{}), model.Settings{Nodes: 64}, properties.Deadlock)
	var short tracing.Run
	for b.Loop() {
		short = tracing.Shrink(b.Context(), sys, p, long)
	}
	b.ReportMetric(float64(len(long.Steps)), "steps-before")
	b.ReportMetric(float64(len(short.Steps)), "steps-after")
}
