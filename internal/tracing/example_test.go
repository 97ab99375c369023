package tracing_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// oneTrick does the same in every step.
type oneTrick func(model.Effects[string])

func (o oneTrick) Step(s struct{}, _ model.Event[string], out model.Effects[string]) struct{} {
	o(out)
	return s
}

func TestAnExampleIsGoodOrSaysWhyNot(t *testing.T) {
	example := func(p system.Protocol) (*counterexamples.Trace, error) {
		return tracing.Example(t.Context(), must(system.New(p, model.Settings{Nodes: 2})), must(properties.Select(p)))
	}
	const inTurn = "P1 requests shared; S1 <- P1  ASK; P1 <- S1  OK; P1 exits; " +
		"P2 requests; S1 <- P2  ASK; P2 <- S1  OK; P2 exits"
	if got := wordsOf(must(example(realLock))); got != inTurn {
		t.Errorf("a lock that lets everyone in has the run %s", got)
	}
	if got := must(example(system.Of(oneTrick(model.Effects[string].Enter)))); got.Property != counterexamples.Mistake {
		t.Errorf("entering on exit gives\n%s", textOf(got))
	}
	for _, neverEnters := range []oneTrick{
		func(model.Effects[string]) {},
		model.Effects[string].GiveUp,
		func(out model.Effects[string]) { out.Arm("again") },
	} {
		_, err := example(system.Of(neverEnters))
		wantError(t, err, "found no run")
	}
}
