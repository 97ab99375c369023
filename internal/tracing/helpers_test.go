package tracing_test

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// Every run draws the same cases, unless -rapid.seed is given.
func init() { _ = flag.Set("rapid.seed", "1") }

var (
	central = system.Of(protocols.Central{})
	lamport = system.Of(protocols.Lamport{})
	maekawa = system.Of(protocols.Maekawa{})
	ring    = system.Of(protocols.Ring{})
	voting  = system.Of(protocols.Voting{})
)

// Steps stand between semicolons; see script.
const (
	votingDeadlock  = "P1 requests; P2 requests; P1 <- P2; P2 <- P1"
	lamportDisorder = "P1 requests; P2 requests; P1 <- P2 REQUEST; P2 <- P1 REPLY; P2 <- P1 REQUEST; P1 <- P2 REPLY"
	// P1 and P2 take turns while P3 waits.
	centralLasso = "P1 requests; S1 <- P1; P3 requests; S1 <- P3; repeat for ever:;" +
		"P2 requests; S1 <- P2; P1 <- S1; P1 exits; S1 <- P1; P1 requests; S1 <- P1; P2 <- S1; P2 exits; S1 <- P2"
)

var unbounded = model.Settings{Nodes: 3, Rounds: model.Rounds{model.Unbounded}}

// must fails the test by a panic, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func script(steps string) tracing.Script {
	return must(tracing.ParseScript([]byte(strings.ReplaceAll(steps, ";", "\n"))))
}

func outcomeOf(
	t testing.TB, p system.Protocol, settings model.Settings, steps string, names ...string,
) *tracing.Outcome {
	return must(script(steps).Replay(t.Context(), must(system.New(p, settings)), must(properties.Select(p, names...))))
}

// violationOf returns the trace in which the steps violate a property.
func violationOf(
	t testing.TB, p system.Protocol, settings model.Settings, steps, property string,
) *counterexamples.Trace {
	t.Helper()
	outcome := outcomeOf(t, p, settings, steps, property)
	if outcome.Stuck != nil || len(outcome.Violations) != 1 {
		t.Fatalf("%d violations of %s; stuck: %v", len(outcome.Violations), property, outcome.Stuck)
	}
	return outcome.Violations[0]
}

func replayOf(t testing.TB, trace *counterexamples.Trace, p system.Protocol) *tracing.Outcome {
	sys := must(tracing.SystemOf(t.Context(), trace, p))
	return must(tracing.ScriptOf(trace).Replay(t.Context(), sys, must(tracing.Judges(trace, sys.Protocol()))))
}

func textOf(trace *counterexamples.Trace) string {
	var text strings.Builder
	return must(&text, trace.WriteText(&text)).String()
}

func fileOf(trace *counterexamples.Trace) []byte {
	var file bytes.Buffer
	return must(&file, trace.WriteJSON(&file)).Bytes()
}

func wordsOf(trace *counterexamples.Trace) string {
	words := make([]string, len(trace.Steps))
	for i, step := range trace.Steps {
		words[i] = step.Text
	}
	return strings.Join(words, "; ")
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

// busybody uses every kind of step. It tells S1 of each event, and enters when its
// timer fires.
type busybody struct {
	Word   string `opt:"word"`
	Panics bool   `opt:"panics"`
}

type busyState struct {
	Since model.Stamp
	Heard int `dmx:"durable"`
}

func (busybody) About() model.About {
	return model.About{Helpers: 1, Detector: true, Network: model.FIFO}
}

func (b busybody) Init(out model.Effects[string]) busyState {
	out.Broadcast("HELLO" + b.Word)
	return busyState{}
}

func (b busybody) Step(s busyState, e model.Event[string], out model.Effects[string]) busyState {
	switch e.Kind {
	case model.Request:
		s.Since = e.Stamp
		out.Arm("patience" + b.Word)
	case model.Timer:
		out.Enter()
	case model.Deliver:
		s.Heard++
		if b.Panics && e.Msg == "exit" {
			panic("not again")
		}
		return s
	}
	out.Send(model.Helper(1), e.Kind.String()+b.Word)
	return s
}

func (busybody) Rules() []model.Rule[busyState, string] {
	return []model.Rule[busyState, string]{{
		Name:   "quiet",
		Within: func(v model.View[busyState, string]) bool { return v.Vars(model.Helper(1)).Heard < 6 },
	}}
}

var everyFault = model.Faults{Crashes: 1, Restarts: 1, Drops: 1, Duplicates: 1, Suspicions: 1, Leaves: 1, Joins: 1}

func formatOne(name string) []byte {
	return must(os.ReadFile("../../counterexamples/testdata/format1/" + name + ".json"))
}
