package explore

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// noGlance makes even a small system go through the searches meant for large ones.
func noGlance(p *plan) {
	p.glanceStates = 1
	p.searchOnly = true
}

// shortcutsFirst leaves even a small system to random runs and the proof by pairs.
func shortcutsFirst(p *plan) { p.glanceStates = 1 }

func searchOnly(p *plan) { p.searchOnly = true }

// agree holds every way of checking a property to the reference explorer.
func agree(t rapid.TB, sys *system.System, property properties.Property, g *reference.Graph) {
	t.Helper()
	want := g.Nearest(property)
	if property.Name == properties.Starvation {
		if lasso := g.ShortestLasso(); want < 0 || lasso >= 0 && lasso < want {
			want = lasso
		}
	}
	var first *Result
	for _, options := range [][]Option{{Workers(1)}, {Workers(3), noGlance}, {Workers(2), noGlance, Unreduced()}, {shortcutsFirst}} {
		report, err := Run(context.Background(), sys.Protocol(), append(options, Settings(sys.Settings()), Properties(property.Name))...)
		if err != nil {
			t.Fatalf("%s: %v", property.Name, err)
		}
		r := report.Results[0]
		switch {
		case want < 0 && r.Verdict != Holds, want >= 0 && r.Verdict != Violated:
			t.Fatalf("%s is %s %s with %d options; the reference's shortest violation is %d", r.Property, r.Verdict, r.Stopped, len(options), want)
		case want < 0 && !r.Reduced && r.Property != properties.FIFO && r.States != int64(g.Len()):
			t.Fatalf("%s holds in %d states, want %d", r.Property, r.States, g.Len())
		case want < 0:
		case len(r.Trace.Steps) < want || r.Trace.Shortest && len(r.Trace.Steps) != want:
			t.Fatalf("%s has a trace of %d steps, shortest %v; want %d", r.Property, len(r.Trace.Steps), r.Trace.Shortest, want)
		case r.Property == properties.Starvation:
		case !r.Trace.Shortest || first != nil && !reflect.DeepEqual(r.Trace, first.Trace):
			t.Fatalf("%s has a trace that is not the shortest, or not the same each way", r.Property)
		}
		first = &r
	}
}

func agreeOnAll(t rapid.TB, sys *system.System, limit int) (compared []string) {
	t.Helper()
	all, _ := properties.Select(sys.Protocol())
	g, err := reference.Explore(sys, false, limit)
	if err != nil {
		if _, err := Run(context.Background(), sys.Protocol(), Settings(sys.Settings())); err != nil && !errors.As(err, new(*MistakeError)) {
			t.Fatalf("a mistake was reported without its trace: %v", err)
		}
	}
	for _, property := range all {
		graph := g
		if g != nil && property.Name == properties.FIFO {
			graph, _ = reference.Explore(sys, true, 2*limit)
		}
		if graph != nil {
			agree(t, sys, property, graph)
			compared = append(compared, property.Name)
		}
	}
	return compared
}

func TestVerdictsAgreeWithTheReference(t *testing.T) {
	compared := map[string]int{}
	reference.ForEach(t, 150, func(t *rapid.T, sys *system.System) {
		for _, name := range agreeOnAll(t, withRules(t, sys), 500) {
			compared[name]++
		}
	})
	t.Logf("systems compared: %v", compared)
	if compared[properties.FIFO] < 100 {
		t.Errorf("too few systems were small enough to compare: %v", compared)
	}
}

// withRules adds an invariant and two scenarios, and sometimes a bound.
func withRules(t *rapid.T, sys *system.System) *system.System {
	limit := rapid.IntRange(1, 3).Draw(t, "limit")
	rules := []system.Rule{
		{Name: "crowd", Role: system.Invariant, Broken: func(m system.Moment) bool {
			return m.After.Local(2).Phase == model.Critical && len(m.After.Inbox(1)) >= limit
		}},
		{Name: "own", Role: system.Scenario, Broken: func(m system.Moment) bool {
			return m.Kind == model.Deliver && int(m.Message.From) == limit && m.Before.Local(m.Node).Phase == model.Critical
		}},
		{Name: "late", Role: system.Scenario, Broken: func(m system.Moment) bool {
			return m.Kind == model.Deliver && m.Before.Local(m.Node).Phase == model.Critical && len(m.After.Inbox(m.Message.From)) == limit-1
		}},
	}
	if rapid.IntRange(0, 4).Draw(t, "bounded") == 3 {
		rules = append(rules, system.Rule{Name: "few", Role: system.Bound, Broken: func(m system.Moment) bool {
			return len(m.After.Inbox(1))+len(m.After.Inbox(2)) > limit
		}})
	}
	sys, err := system.New(sys.Protocol().WithRules(rules...), sys.Settings())
	if err != nil {
		t.Fatal(err)
	}
	return sys
}

func TestBuiltInProtocolsAgreeWithTheReference(t *testing.T) {
	for _, p := range builtIn {
		for _, flags := range []string{"-n 1 -rounds 2", "-n 2 -rounds 2", "-n 2 -net causal -crashes 1", "-n 2 -net unordered -drops 1", "-n 3 -requesters 1,3"} {
			line := "-proto " + p.About().Name + " " + flags
			t.Run(line, func(t *testing.T) {
				sys, err := system.New(configuration(t, line))
				if err != nil {
					t.Fatal(err)
				}
				if compared := agreeOnAll(t, sys, 5000); len(compared) != 4 {
					t.Errorf("compared only %v", compared)
				}
			})
		}
	}
}
