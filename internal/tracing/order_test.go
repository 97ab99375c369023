package tracing_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func recorded(p system.Protocol, settings model.Settings, property, steps string, cycle int) *counterexamples.Trace {
	sys := must(system.New(p, settings))
	run := tracing.Run{Steps: must(script(steps).Follow(sys)), Cycle: cycle}
	return must(tracing.Record(sys, must(properties.Select(p, property))[0], run))
}

func TestCauseSitsNextToEffect(t *testing.T) {
	trace := recorded(system.Of(protocols.Lamport{Reply: "hold"}), model.Settings{Nodes: 4}, "deadlock",
		"P1 requests; P2 requests; P3 <- P1; P4 <- P1; P3 <- P2; P4 <- P2;"+
			"P1 <- P3; P1 <- P4; P2 <- P3; P2 <- P4; P1 <- P2; P2 <- P1", 0)
	for i, step := range trace.Steps {
		if len(step.Sends) == 1 && trace.Steps[i+1].Message != step.Sends[0].ID {
			t.Fatalf("the REPLY of step %d does not arrive next:\n%s", i+1, textOf(trace))
		}
	}
}

func TestReadingOrderKeepsALasso(t *testing.T) {
	trace := recorded(system.Of(protocols.Central{Queue: "lowest"}), unbounded, "starvation", centralLasso, 10)
	if outcome := replayOf(t, trace, central); len(outcome.Violations) != 1 || outcome.Violations[0].Cycle != 10 {
		t.Errorf("%v:\n%s", outcome.Stuck, textOf(trace))
	}
}

func TestReadingOrderAvoidsStatesThatDiffer(t *testing.T) {
	// Put off until it is needed, P2's request would come after S1 has granted P1's.
	const steps = "P1 requests; P2 requests; S1 <- P1; S1 <- P2"
	type view = model.View[protocols.CentralState, protocols.Kind]
	type rule = model.Rule[protocols.CentralState, protocols.Kind]
	server := func(v view) protocols.CentralState { return v.Vars(model.Helper(1)) }
	noQueue := func(v view) bool { return server(v).Queue == nil }
	together := func(v view) bool { return server(v).Holder == 0 || v.Phase(2) == model.Waiting }
	for name, c := range map[string]struct {
		rules  []rule
		second string
	}{
		"nothing": {[]rule{{Name: "r", Always: noQueue}}, "S1 <- P1  REQUEST"},
		"a bound": {[]rule{{Name: "r", Always: noQueue}, {Name: "b", Within: together}}, "P2 requests"},
		"an earlier violation": {[]rule{{Name: "r", Always: func(v view) bool {
			return noQueue(v) && together(v)
		}}}, "P2 requests"},
	} {
		p := central
		for _, r := range c.rules {
			p = p.WithRules(system.RuleOf(r))
		}
		if trace := recorded(p, model.Settings{Nodes: 2}, "r", steps, 0); trace.Steps[1].Text != c.second {
			t.Errorf("with %s in the way: %s", name, wordsOf(trace))
		}
	}
}

// Record falls back on the order it was given, so this looks at the arrangement itself.
func TestReadingOrderIsTheSameRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sys, steps := drawRun(t, true)
		given := must(tracing.Transcribe(sys, steps))
		arranged := must(tracing.Transcribe(sys, tracing.ReadingOrder(given, steps)))
		story := func(trace *counterexamples.Trace, node model.Node) (told []any) {
			for _, step := range trace.Steps {
				if step.Node == node {
					told = append(told, step.Kind, step.Peer, step.After)
				}
			}
			return append(told, trace.Steps[len(trace.Steps)-1].Node)
		}
		if slices.ContainsFunc(sys.Nodes(),
			func(n model.Node) bool { return !reflect.DeepEqual(story(given, n), story(arranged, n)) }) {
			t.Fatalf("%s\nbecame\n%s", textOf(given), textOf(arranged))
		}
	})
}

func BenchmarkRecord(b *testing.B) {
	for _, n := range []int{10, 100} {
		sys := must(system.New(voting, model.Settings{Nodes: n}))
		var run tracing.Run
		for _, node := range sys.Nodes() {
			run.Steps = append(run.Steps, system.Step{Kind: model.Request, Node: node})
		}
		for i := range n * n {
			if i/n != i%n {
				run.Steps = append(run.Steps,
					system.Step{Kind: model.Deliver, Node: model.Node(i/n + 1), Peer: model.Node(i%n + 1)})
			}
		}
		deadlock := must(properties.Select(voting, "deadlock"))[0]
		b.Run(fmt.Sprint(len(run.Steps), " steps"), func(b *testing.B) {
			for b.Loop() {
				must(tracing.Record(sys, deadlock, run))
			}
		})
		trace := must(tracing.Record(sys, deadlock, run))
		b.Run(fmt.Sprint(len(run.Steps), " steps saved and replayed"), func(b *testing.B) {
			for b.Loop() {
				replayOf(b, must(counterexamples.Parse(fileOf(trace))), voting)
			}
		})
	}
}
