package tracing_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// summary lists each violation with its length, and the first line of Stuck.
func summary(o *tracing.Outcome) string {
	var parts []string
	for _, trace := range o.Violations {
		parts = append(parts, fmt.Sprint(trace.Property, " ", len(trace.Steps)))
	}
	if o.Stuck != nil {
		first, _, _ := strings.Cut(o.Stuck.Error(), "\n")
		parts = append(parts, first)
	}
	return strings.Join(parts, ", ")
}

// edited is [protocols.Voting] after someone has worked on it.
type edited struct {
	protocols.Voting
	first func(protocols.VotingState, model.Event[protocols.Message], model.Effects[protocols.Message]) bool
}

func (ed edited) Step(
	s protocols.VotingState, e model.Event[protocols.Message], out model.Effects[protocols.Message],
) protocols.VotingState {
	if ed.first(s, e, out) {
		return s
	}
	return ed.Voting.Step(s, e, out)
}

func TestReplayAgainstChangedCode(t *testing.T) {
	type (
		state   = protocols.VotingState
		event   = model.Event[protocols.Message]
		effects = model.Effects[protocols.Message]
	)
	onRequest := func(do func(effects)) system.Protocol {
		return system.Of(edited{first: func(_ state, e event, out effects) bool {
			if e.Kind == model.Request {
				do(out)
			}
			return e.Kind == model.Request
		}})
	}
	nobodyWaits := system.RuleOf(model.Rule[state, protocols.Message]{
		Name: "b", Within: func(v model.View[state, protocols.Message]) bool { return v.Phase(2) == model.Idle },
	})
	trace := must(counterexamples.Parse(formatOne("deadlock")))
	for _, c := range []struct {
		protocol      system.Protocol
		strict, loose string
	}{
		{voting, "deadlock 4, starvation 4", "deadlock 4, starvation 4"},
		{system.Of(protocols.Voting{Rescind: true}), "", ""},
		{voting.WithRules(nobodyWaits), "at step 2 the run leaves the protocol's bounds", "at step 2 the run leaves"},
		{onRequest(func(effects) {}), `deadlock 1, starvation 1, step 3, "P1 <- P2  REQUEST ts=1", cannot happen: ` +
			`nothing is in flight from P2 to P1. Nothing more can.`, "deadlock 1"},
		{onRequest(effects.Enter), "mutex 2, step 3", "mutex 2"},
		{onRequest(func(effects) { panic("oops") }), "mistake 1", "mistake 1"},
		{onRequest(func(out effects) {
			out.Broadcast(protocols.Message{Kind: "ASK"})
		}), "step 3", "deadlock 4, starvation 4, step 3"},
		{system.Of(edited{first: func(_ state, e event, out effects) bool {
			if e.Msg.Kind == "REQUEST" && e.From != out.Self() {
				out.Send(e.From, protocols.Message{Kind: "SORRY"})
			}
			return false
		}}), "", "deadlock 6"},
	} {
		sys := must(tracing.SystemOf(t.Context(), trace, c.protocol))
		loose := must(tracing.ScriptOf(trace).Approximate(t.Context(), sys, must(tracing.Judges(trace, c.protocol))))
		for got, want := range map[*tracing.Outcome]string{replayOf(t, trace, c.protocol): c.strict, loose: c.loose} {
			if !strings.HasPrefix(summary(got), want) || want == "" && summary(got) != "" {
				t.Errorf("got %q, want %q", summary(got), want)
			}
		}
	}
}

func TestReplayUsesTheOptionsOfTheTrace(t *testing.T) {
	lasso := must(counterexamples.Parse(formatOne("lasso")))
	if got := summary(replayOf(t, lasso, central)); got != "starvation 14" {
		t.Errorf("got %q", got)
	}
	lasso.Options = nil
	if got := summary(replayOf(t, lasso, system.Of(protocols.Central{Queue: "lowest"}))); !strings.HasPrefix(got,
		"step 12") {
		t.Errorf("with the default queue, got %q", got)
	}
	lasso.Options, lasso.Property = map[string]string{"gone": "1"}, "gone"
	_, err := tracing.SystemOf(t.Context(), lasso, central)
	wantError(t, err, `unknown central option "gone"`)
	_, err = tracing.Judges(lasso, central)
	wantError(t, err, `unknown central property "gone"`)
}

func TestTypedStepsAreJudgedByEveryProperty(t *testing.T) {
	two := model.Settings{Nodes: 2, Network: model.Unordered}
	for _, c := range []struct {
		protocol    system.Protocol
		settings    model.Settings
		steps, want string
	}{
		{lamport, two, lamportDisorder + "; P1 exits", "mutex 6"},
		{lamport, two, "P1 requests; # P2 has not heard;; P1 exits",
			`line 4: step 2, "P1 exits", cannot happen: P1 is waiting. These could:`},
		{ring, two, "P2 requests; P1 requests prompted; P1 <- P2", "fifo 3"},
		{voting, two, "P1 requests; P2 requests prompted; P1 <- P2; P2 <- P1", ""},
		{ring, two, "repeat; P1 <- P2; P2 <- P1", ""},
		{ring, two, "repeat; P1 <- P2", "the cycle does not return to the state where it began"},
		{central, unbounded, "P3 requests; repeat; P1 requests; S1 <- P1; P1 <- S1; P1 exits; S1 <- P1",
			"the cycle is unfair: it puts off a deliver step at S1 for ever"},
	} {
		if got := summary(outcomeOf(t, c.protocol, c.settings, c.steps)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.steps, got, c.want)
		}
	}
}

// fickle sends a message that depends on the order of a map, or never returns.
type fickle struct{ hang chan struct{} }

func (f fickle) Step(s struct{}, _ model.Event[int], out model.Effects[int]) struct{} {
	if f.hang != nil {
		<-f.hang
	}
	for key := range map[int]bool{1: true, 2: true} {
		out.Broadcast(key)
	}
	return s
}

func TestReplayFindsErraticSteps(t *testing.T) {
	t.Parallel()
	hang := make(chan struct{})
	defer close(hang)
	for want, p := range map[string]fickle{"is not deterministic": {}, "never returns": {hang}} {
		trace := violationOf(t, system.Of(p), model.Settings{Nodes: 2}, "P1 requests", "mutex")
		if trace.Property != counterexamples.Mistake || !trace.Steps[0].Failed ||
			!strings.Contains(trace.Explanation[0], want) {
			t.Errorf("want %q:\n%s", want, textOf(trace))
		}
	}
}

func TestReplayAsksTheRuleThatPanicked(t *testing.T) {
	rules := panickyScenario{}
	trace := recorded(system.Of(rules), model.Settings{Nodes: 2}, "only-when-named", "P1 requests", 0)
	if got := summary(replayOf(t, must(counterexamples.Parse(fileOf(trace))), system.Of(rules))); got != "mistake 1" {
		t.Errorf("got %q", got)
	}
}

func TestAMistakeMetInAReplayIsMetAgain(t *testing.T) {
	p := system.Of(panickyScenario{})
	trace := violationOf(t, p, model.Settings{Nodes: 2}, "P1 requests", "only-when-named")
	if got := summary(replayOf(t, must(counterexamples.Parse(fileOf(trace))), p)); got != "mistake 1" {
		t.Errorf("got %q", got)
	}
}

func TestAViolationThatDoesNotRepeatIsAMistake(t *testing.T) {
	asked := 0
	p := ring.WithRules(system.RuleOf(model.Rule[struct{}, protocols.Kind]{
		Name: "moody", Never: func(model.Transition[struct{}, protocols.Kind]) bool { asked++; return asked == 1 },
	}))
	trace := violationOf(t, p, model.Settings{Nodes: 2}, "P1 requests", "moody")
	if trace.Property != counterexamples.Mistake ||
		!strings.Contains(trace.Explanation[0], "violated moody once, but not when taken again") {
		t.Errorf("got\n%s", textOf(trace))
	}
}

type panickyScenario struct{ protocols.Ring }

func (panickyScenario) Rules() []model.Rule[struct{}, protocols.Kind] {
	return []model.Rule[struct{}, protocols.Kind]{{
		Name: "only-when-named", Never: func(model.Transition[struct{}, protocols.Kind]) bool { panic("oops") },
	}}
}

func TestReplayCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := script(votingDeadlock).Replay(ctx, must(system.New(voting, model.Settings{Nodes: 2})),
		must(properties.Select(voting)))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
