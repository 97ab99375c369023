package exploretest

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/question"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// Replay is a regression test: it fails, with the explained trace, if the protocol
// still goes wrong on these steps. They are typed as in a report, one a line, or
// are the text of a saved trace.
//
// A fix often makes a step impossible. The test then logs that step and stays as
// close to the rest as it can, so that renaming a message does not hide the bug. At
// the end it lets the messages in flight arrive.
//
// The options give settings, properties and rules. A saved trace brings its own
// settings and property, and those of the protocol's options that p leaves unset.
func Replay[S, M any](t testing.TB, p model.Protocol[S, M], steps string, options ...explore.Option) {
	t.Helper()
	script, sys, judged, err := prepareReplay(t.Context(), system.Of(p), []byte(steps), options)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := script.Approximate(t.Context(), sys, judged)
	if err != nil {
		t.Fatal(err)
	}
	if step, ok := errors.AsType[*tracing.StepError](outcome.Stuck); ok && step.Forbidden {
		t.Error(step)
	} else if outcome.Stuck != nil {
		t.Log("the run departs from the given steps: ", outcome.Stuck)
	}
	if len(outcome.Violations) > 0 {
		t.Error(explained(outcome.Violations[0]))
	}
}

// ReplayFile is [Replay] for a saved or typed trace in a file.
func ReplayFile[S, M any](t testing.TB, p model.Protocol[S, M], path string, options ...explore.Option) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := tracefile.ReadText(file)
	if err != nil {
		t.Fatal(err)
	}
	Replay(t, p, string(text), options...)
}

func prepareReplay(ctx context.Context, p system.Protocol, text []byte, options []explore.Option) (
	script tracing.Script, sys *system.System, judged []properties.Property, err error,
) {
	if tracefile.IsSaved(text) {
		var trace *counterexamples.Trace
		trace, err = counterexamples.Parse(text)
		if err == nil {
			script = tracing.ScriptOf(trace)
			p, options, err = underTrace(ctx, trace, p, options)
		}
	} else {
		script, err = tracing.ParseScript(text)
	}
	if err == nil {
		sys, judged, err = question.Resolve(p, options...)
	}
	return script, sys, judged, err
}

// underTrace puts what a trace assumed beneath what the test asks for.
func underTrace(ctx context.Context, trace *counterexamples.Trace, p system.Protocol, options []explore.Option) (
	system.Protocol, []explore.Option, error,
) {
	merged := map[string]string{}
	maps.Copy(merged, trace.Options)
	maps.Copy(merged, p.ChangedOptions())
	trace.Options = merged
	sys, err := tracing.SystemOf(ctx, trace, p)
	if err != nil {
		return p, nil, err
	}
	p, options = sys.Protocol(), slices.Insert(slices.Clone(options), 0, explore.Settings(trace.Settings))
	sys, _, err = question.Resolve(p, options...)
	if err != nil { // which adds the test's rules
		return p, nil, err
	}
	judged, err := tracing.Judges(trace, sys.Protocol())
	return p, slices.Insert(options, 0, explore.Properties(properties.Names(judged)...)), err
}
