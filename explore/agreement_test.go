package explore

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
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

// ways are the options under which each verdict must be the same.
var ways = map[string][]Option{
	"one worker":      {Workers(1)},
	"reduced":         {Workers(3), noGlance},
	"unreduced":       {Workers(2), noGlance, Unreduced(), smallThresholds},
	"as if large":     {Workers(3), noGlance, smallThresholds},
	"shortcuts first": {shortcutsFirst},
}

// smallThresholds has even a small system shared among workers, and its reduction estimated.
func smallThresholds(p *plan) {
	p.thresholds = engine.Thresholds{Share: 4, Estimate: 24, Sample: 8, WholeGraph: 1, Compact: 1}
}

// shortestViolation is the reference's, or -1.
func shortestViolation(g *reference.Graph, property properties.Property) int {
	length := g.Nearest(property)
	if property.Observes.Has(properties.Cycles) {
		if lasso := g.ShortestLasso(); length < 0 || lasso >= 0 && lasso < length {
			return lasso
		}
	}
	return length
}

// agree holds every way of checking a property to the reference explorer.
func agree(t rapid.TB, sys *system.System, property properties.Property, g *reference.Graph) {
	t.Helper()
	want, timed := shortestViolation(g, property), sys.About().Timed
	lassos := property.Observes.Has(properties.Cycles)
	// The reference has other states if it ticks, or keeps causal pasts.
	sameStates := !timed && !property.Observes.Has(properties.Causality)
	var trace *counterexamples.Trace
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		options := slices.Concat(ways[way], []Option{Settings(sys.Settings()), Properties(property.Name)})
		report, err := Run(context.Background(), sys.Protocol(), options...)
		if err != nil {
			t.Fatalf("%s, %s: %v", property.Name, way, err)
		}
		r := report.Results[0]
		switch {
		case want < 0 && r.Verdict != Holds, want >= 0 && r.Verdict != Violated:
			t.Fatalf("%s, %s: %s %s; the reference's violation is at %d", r.Property, way, r.Verdict, r.Stopped, want)
		case want < 0 && r.Method == EveryState && sameStates && r.States != int64(g.Len()):
			t.Fatalf("%s, %s: holds in %d states, want %d", r.Property, way, r.States, g.Len())
		case want < 0, timed && lassos:
		case len(r.Trace.Steps) < want || r.Trace.Shortest && len(r.Trace.Steps) != want:
			t.Fatalf("%s, %s: %d steps, shortest %v; want %d", r.Property, way, steps(r.Trace), r.Trace.Shortest, want)
		case lassos:
		case !r.Trace.Shortest || trace != nil && !reflect.DeepEqual(r.Trace, trace):
			t.Fatalf("%s, %s: the trace is not the shortest, or not the same each way", r.Property, way)
		}
		trace = r.Trace
	}
}

// agreeOnMistake checks a system in which the reference has met a mistake. A search ends
// at its first violation, so this one is for an invariant that is never violated.
func agreeOnMistake(t rapid.TB, sys *system.System, mistake error) {
	t.Helper()
	never := system.Rule{Name: "true", Role: system.Invariant, Broken: func(system.Observation) bool { return false }}
	for way, options := range ways {
		options = slices.Concat(options, []Option{Settings(sys.Settings()), Properties(never.Name)})
		_, err := Run(context.Background(), sys.Protocol().WithRules(never), options...)
		if !errors.As(err, new(*MistakeError)) {
			t.Fatalf("%s: got %v, want the way to the reference's mistake: %v", way, err, mistake)
		}
	}
}

// agreeOnAll returns the properties that it could compare, or the word mistake.
func agreeOnAll(t rapid.TB, sys *system.System, limit int) (compared []string) {
	t.Helper()
	all, _ := properties.Select(sys.Protocol())
	g, err := reference.Explore(sys, false, limit)
	if err != nil {
		agreeOnMistake(t, sys, err)
		return []string{counterexamples.Mistake}
	}
	for _, property := range all {
		graph := g
		if g != nil && property.Observes.Has(properties.Causality) {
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
	compare := func(t *rapid.T, sys *system.System) {
		for _, name := range agreeOnAll(t, withRules(t, sys), 500) {
			compared[name]++
			if sys.About().Timed {
				compared["timed "+name]++
			}
		}
	}
	reference.ForEach(t, 60, compare)
	reference.ForEachRealLock(t, 35, compare)
	t.Logf("systems compared: %v", compared)
	for name, least := range map[string]int{"fifo": 80, "phases": 80, "timed fifo": 10, "mistake": 5} {
		if compared[name] < least {
			t.Errorf("%s: only %d systems were compared, want %d", name, compared[name], least)
		}
	}
}

// withRules adds invariants and scenarios, and sometimes a bound, or one that panics.
func withRules(t *rapid.T, sys *system.System) *system.System {
	limit := rapid.IntRange(1, 3).Draw(t, "limit")
	phase := model.Phase(limit - 1)
	rules := []system.Rule{
		{Name: "phases", Role: system.Invariant, Broken: func(m system.Observation) bool {
			return m.After.Phase(1) == model.Critical && m.After.Phase(2) == phase
		}},
		{Name: "crowd", Role: system.Invariant, Broken: func(m system.Observation) bool {
			return m.After.Local(2).Phase == model.Critical && len(m.After.Inbox(1)) >= limit
		}},
		{Name: "own", Role: system.Scenario, Broken: func(m system.Observation) bool {
			return m.Kind == model.Deliver && int(m.Message.From) == limit &&
				m.Before.Local(m.Node).Phase == model.Critical
		}},
		{Name: "late", Role: system.Scenario, Broken: func(m system.Observation) bool {
			return m.Kind == model.Deliver && m.Before.Local(m.Node).Phase == model.Critical &&
				len(m.After.Inbox(m.Message.From)) == limit-1
		}},
	}
	for i := range rules {
		rules[i].ByDefault = true
	}
	switch rapid.IntRange(0, 7).Draw(t, "bound") {
	case 5:
		rules = append(rules, system.Rule{Name: "panics", Role: system.Bound, Broken: func(m system.Observation) bool {
			if m.After.Phase(2) == model.Critical {
				panic("as planned")
			}
			return false
		}})
	case 3, 6:
		rules = append(rules, system.Rule{Name: "few", Role: system.Bound, Broken: func(m system.Observation) bool {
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
		for _, flags := range []string{
			"-n 1 -rounds 2", "-n 2 -rounds 2", "-n 2 -net causal -crashes 1", "-n 2 -net unordered -drops 1",
			"-n 3 -requesters 1,3",
		} {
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
