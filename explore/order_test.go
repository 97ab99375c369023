package explore

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func inPhase(node model.Node, phase model.Phase) system.Rule {
	return system.Rule{
		Role: system.Invariant, Broken: func(m system.Observation) bool { return m.After.Phase(node) == phase },
	}
}

// drawCondition is about a state or a step.
func drawCondition(t *rapid.T) system.Rule {
	node := model.Node(rapid.IntRange(1, 2).Draw(t, "node"))
	kind := rapid.SampledFrom([]model.Kind{model.Request, model.Deliver, model.Exit}).Draw(t, "kind")
	return rapid.SampledFrom([]system.Rule{
		inPhase(node, model.Waiting), inPhase(node, model.Critical), inPhase(node, model.Idle),
		{Role: system.Invariant, Broken: func(m system.Observation) bool { return len(m.After.Inbox(node)) == 0 }},
		{Role: system.Scenario, Broken: func(m system.Observation) bool { return m.Node == node && m.Kind == kind }},
	}).Draw(t, "condition")
}

func TestQuestionsOfOrderAgreeWithTheReference(t *testing.T) {
	seen := map[string]int{}
	compare := func(t *rapid.T, sys *system.System) {
		condition := rapid.Custom(drawCondition)
		p := sys.Protocol().WithRules(
			system.Rule{
				Name: "order", Role: system.InOrder, Conditions: rapid.SliceOfN(condition, 2, 4).Draw(t, "order"),
			},
			system.Rule{
				Name: "leads", Role: system.LeadsTo, Conditions: rapid.SliceOfN(condition, 2, 2).Draw(t, "leads"),
			},
		)
		sys, _ = system.New(p, sys.Settings())
		goals, _ := properties.Select(
			p, "order", "leads", properties.BoundedWait(rapid.IntRange(0, 1).Draw(t, "times")),
		)
		g, _ := reference.Explore(sys, false, 400)
		for i := 0; g != nil && i < len(goals); i++ {
			product := g.Observed(goals[i].Observer, 800)
			if product == nil {
				continue
			}
			agree(t, sys, goals[i], product)
			outcome := " holds"
			if shortestViolation(product, goals[i]) >= 0 {
				outcome = " is violated"
			}
			seen[goals[i].Name+outcome]++
		}
	}
	reference.ForEach(t, 16, compare)
	reference.ForEachRealLock(t, 8, compare)
	t.Log(seen)
	for _, outcome := range []string{
		"order holds", "order is violated", "leads holds", "leads is violated",
		"bounded-wait=0 is violated", "bounded-wait=1 holds",
	} {
		if seen[outcome] < 3 {
			t.Errorf("%s in only %d systems", outcome, seen[outcome])
		}
	}
}

// Few generated systems have fair cycles, so these are chosen for them.
func TestLivenessAgreesWithTheReferenceOnCycles(t *testing.T) {
	conditions := []system.Rule{inPhase(1, model.Waiting), inPhase(2, model.Critical), inPhase(1, model.Idle)}
	lassos := 0
	for _, line := range []string{"-proto ring -n 2 -rounds 2", "-proto fair-ring -n 2 -rounds inf"} {
		p, settings := configuration(t, line)
		for pair := range len(conditions) * len(conditions) {
			rule := system.Rule{Name: "leads", Role: system.LeadsTo}
			rule.Conditions = []system.Rule{conditions[pair/len(conditions)], conditions[pair%len(conditions)]}
			sys, _ := system.New(p.WithRules(rule), settings)
			g, _ := reference.Explore(sys, false, 1000)
			goal := properties.FromRule(rule)
			product := g.Observed(goal.Observer, 2000)
			agree(t, sys, goal, product)
			if product.Nearest(goal) < 0 && product.ShortestLasso() > 0 {
				lassos++
			}
		}
	}
	if lassos < 4 || lassos > 14 {
		t.Errorf("%d of 18 questions have a lasso, want a good share of each outcome", lassos)
	}
}

// Costs count overtakes in another way, on the graph of states.
func TestBoundedWaitAgreesWithTheCosts(t *testing.T) {
	for _, line := range []string{
		"-proto ricart-agrawala", "-proto ring", "-proto fair-ring", "-proto central -rounds 2",
	} {
		p, settings := configuration(t, line)
		if !strings.Contains(line, "-rounds") {
			settings.Rounds = nil
		}
		costs, err := RunCosts(t.Context(), p, Settings(settings), Properties("mutex"))
		if err != nil || costs.Overtaken.Partial || costs.Overtaken.Most < 1 {
			t.Fatalf("%s: %+v, %v", line, costs.Overtaken, err)
		}
		most := int(costs.Overtaken.Most)
		bounds := Properties(properties.BoundedWait(most), properties.BoundedWait(most-1))
		results := run(t, line, Rounds(costs.OvertakenRounds...), bounds).Results
		if results[0].Verdict != Holds || results[1].Verdict != Violated {
			t.Errorf("%s is overtaken %d times, but: %+v", line, most, results)
		}
	}
}

type (
	centralRule = model.Rule[protocols.CentralState, protocols.Kind]
	centralStep = model.Transition[protocols.CentralState, protocols.Kind]
)

func requests(node model.Node) func(centralStep) bool {
	return func(s centralStep) bool { return s.Node == node && s.Event.Kind == model.Request }
}

func isInside(node model.Node) func(centralStep) bool {
	return func(s centralStep) bool { return s.After.Phase(node) == model.Critical }
}

func TestRulesOfOrderInGo(t *testing.T) {
	rules := Rules(
		centralRule{Name: "first", Whenever: requests(1), Eventually: isInside(1)},
		centralRule{Name: "last", Whenever: requests(3), Eventually: isInside(3)},
		centralRule{Name: "twice", NeverInOrder: []func(centralStep) bool{requests(1), requests(1)}},
	)
	for _, mode := range [][]Option{{}, {Random(), Seed(1), Runs(300), Rounds(model.Unbounded)}} {
		options := slices.Concat(mode, []Option{rules, Properties("first", "last", "twice")})
		report, err := Check(t.Context(), protocols.Central{Queue: "lowest"}, options...)
		if err != nil {
			t.Fatal(err)
		}
		first := report.Results[0]
		last, twice := report.Results[1].Trace, report.Results[2].Trace
		if first.Trace != nil || last == nil || last.Cycle == 0 || twice == nil || len(twice.Steps) != 5 {
			t.Errorf("got %+v", report.Results)
		}
	}
}

func TestAConditionThatPanicsIsAMistake(t *testing.T) {
	panics := func(s centralStep) bool { return isInside(2)(s) && s.After.Phase(9) == model.Idle }
	for _, rule := range []centralRule{
		{Name: "order", NeverInOrder: []func(centralStep) bool{requests(7), panics}},
		{Name: "leads", Whenever: requests(7), Eventually: panics},
	} {
		for _, way := range [][]Option{{}, {noGlance}, {Random(), Runs(50)}} {
			_, err := Check(t.Context(), protocols.Central{}, append(way, Rules(rule), Properties(rule.Name))...)
			if !errors.As(err, new(*MistakeError)) || !strings.Contains(err.Error(), "no such node") {
				t.Errorf("%s: got %v", rule.Name, err)
			}
		}
	}
}

func TestARuleIsOfOneKind(t *testing.T) {
	for _, rule := range []centralRule{
		{Whenever: requests(1)},
		{Never: requests(1), Eventually: requests(1)},
		{NeverInOrder: []func(centralStep) bool{requests(1), nil}},
	} {
		rule.Name = "odd"
		if _, err := Check(t.Context(), protocols.Central{}, Rules(rule)); err == nil {
			t.Errorf("%+v was accepted", rule)
		}
	}
}
