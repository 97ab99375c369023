package tracing

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// SystemOf returns today's code under the trace's options and settings, with the rule
// for its expressions, if it has any.
func SystemOf(ctx context.Context, t *counterexamples.Trace, p system.Protocol) (sys *system.System, err error) {
	p = p.WithoutOptions()
	if t.IgnoresBounds {
		p = p.WithoutBounds()
	}
	p, err = p.WithOptions(t.Options)
	if err != nil {
		return nil, err
	}
	settings := t.Settings
	if !p.About().Timed && settings.Timing == (model.Timing{Delay: model.Forever}) {
		settings.Timing = model.Timing{} // it only spelt out the defaults
	}
	sys, err = system.New(p, settings)
	if err != nil || ExpressionsOf(t).IsZero() {
		return sys, err
	}
	sys, _, err = find.Ask(ctx, sys, ExpressionsOf(t))
	if err != nil {
		return nil, fmt.Errorf("the trace's expression: %w", err)
	}
	return sys, nil
}

// ExpressionsOf returns those of the question that a trace answers.
func ExpressionsOf(t *counterexamples.Trace) system.Expressions {
	return system.Expressions{Find: t.Find, Then: t.Then, Whenever: t.Whenever, Eventually: t.Eventually}
}

func setExpressions(t *counterexamples.Trace, e system.Expressions) {
	t.Find, t.Then = e.Find, e.Then
	t.Whenever, t.Eventually = e.Whenever, e.Eventually
}

// Judges returns what a replay of the trace is judged by: its own property first,
// and then those checked by default, so that a fix cannot trade one bug for another.
// Many a sound lock does not promise fifo, so that is left out, unless the trace is
// about it or about nothing. The protocol is that of [SystemOf].
func Judges(t *counterexamples.Trace, p system.Protocol) ([]properties.Property, error) {
	defaults, err := properties.Select(p)
	if err != nil || t.Property == "" {
		return defaults, err
	}
	var names []string
	if t.Property != counterexamples.Mistake {
		names = append(names, t.Property)
	} else if t.Checking != "" {
		names = append(names, t.Checking)
	}
	for _, property := range defaults {
		if !property.KnowsPrompts() {
			names = append(names, property.Name)
		}
	}
	return properties.Select(p, names...)
}

// Repeats reports whether a rerun has a saved trace's settings, property, steps and states. It leaves
// out what a file of an earlier format does not have.
func Repeats(rerun, saved *counterexamples.Trace) bool {
	return reflect.DeepEqual(essence(rerun), essence(saved))
}

func essence(t *counterexamples.Trace) counterexamples.Trace {
	kept := counterexamples.Trace{
		Protocol: t.Protocol, Package: t.Package, Settings: t.Settings, Bounds: t.Bounds,
		Property: t.Property, Sends: t.Sends, Cycle: t.Cycle,
	}
	setExpressions(&kept, ExpressionsOf(t))
	if len(t.Options) > 0 {
		kept.Options = t.Options
	}
	for _, step := range t.Steps {
		step.Timer, step.ToSelf = "", nil
		step.After.Waits = ""
		if !t.Timed {
			step.After.Armed = nil
		}
		kept.Steps = append(kept.Steps, step)
	}
	return kept
}

// SameStory reports whether two traces are the same run with the same explanation.
func SameStory(a, b *counterexamples.Trace) bool {
	return slices.Equal(a.StepLines(), b.StepLines()) && slices.Equal(a.Explanation, b.Explanation)
}
