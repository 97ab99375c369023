package engine

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/reduce"
	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/explore/internal/search"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// quiescent names the visited states that have no message in flight.
func quiescent(s *search.Search, sp *space.Space) map[string]bool {
	found := map[string]bool{}
	hasMail := func(u id) bool { return sp.Detail(u).Inbox != catalog.EmptyInbox }
	for number := id(1); number < s.Visited().End(); number++ {
		state := s.Visited().State(number)
		if state[0] != 0 && !slices.ContainsFunc(state[:len(sp.Nodes)], hasMail) {
			local := func(n model.Node) system.Local { return sp.Local(state, sp.Sys.Index(n)).Local }
			found[reference.QuiescentKey(sp.Sys.Nodes(), local, sp.Unused(state))] = true
		}
	}
	return found
}

// possibleSteps names the steps known to be possible, by content.
func possibleSteps(c *catalog.Catalog) map[string]bool {
	possible := map[string]bool{}
	for _, t := range c.Nodes {
		for _, step := range t.PossibleSteps() {
			call := c.Call(c.Input(step.Input))
			call.Local = t.Local(step.From).Local
			if !system.IsFault(call.Kind) {
				possible[string(c.Sys.AppendCallKey(nil, call))] = true
			}
		}
	}
	return possible
}

// forEachSmall tries a test on generated systems that are not timed, and that the
// reference can explore.
func forEachSmall(t *testing.T, cases int, test func(*rapid.T, *system.System, *reference.Graph)) {
	explore := func(t *rapid.T, sys *system.System) {
		if sys.About().Timed {
			return
		}
		if want, err := reference.Explore(sys, false, 600); err == nil && want != nil {
			test(t, sys, want)
		}
	}
	reference.ForEach(t, cases, explore)
	reference.ForEachRealLock(t, cases/2, explore)
}

// Every search must visit exactly the reference's states, and the reduced one all
// those with an empty network, having learned of every step.
func TestSearchesAgreeWithTheReference(t *testing.T) {
	compared := tally{}
	forEachSmall(t, 350, func(t *rapid.T, sys *system.System, want *reference.Graph) {
		full := open(t, sys, small)
		defer full.Close()
		for name, o := range map[string]Outcome{
			"nearest": full.Nearest(Query{Workers: 3}), "sweep": full.Sweep(Query{Workers: 3}),
		} {
			if !o.Complete || o.States != int64(want.Len()) {
				t.Fatalf("%s: %+v, want %d states", name, o, want.Len())
			}
		}
		if full.Acyclic() && want.ShortestLasso() >= 0 {
			t.Fatal("there is a lasso in what is said to be acyclic")
		}
		compared.count("all", true)
		compared.count("shared", want.Len() > 25*small.Share)
		compared.count("partitions", sys.Settings().Faults.Partitions > 0)
		if reduce.Applies(sys) {
			compareReduced(t, full, want, compared)
		}
	})
	compared.require(t, tally{
		"all": 400, "shared": 120, "partitions": 10, "reduced": 70, "swept": 50, "handed back": 5,
	})
}

func compareReduced(t *rapid.T, full *Engine, want *reference.Graph, compared tally) {
	thresholds := small
	estimates := rapid.Bool().Draw(t, "estimates")
	if !estimates {
		thresholds.Estimate = DefaultThresholds.Estimate
	}
	e := open(t, full.sys, thresholds)
	defer e.Close()
	var got map[string]bool
	q := Query{Workers: 3, Allowance: rapid.SampledFrom([]int{300, 0}).Draw(t, "allowance")}
	o := e.reduced(q, func(s *search.Search, sp *space.Space) { got = quiescent(s, sp) })
	switch {
	case !o.Complete:
		t.Fatalf("reduced: %+v", o)
	case !o.Reduced && o.States != int64(want.Len()):
		t.Fatalf("the sweep that took over has %d states, want %d", o.States, want.Len())
	case o.Reduced && !maps.Equal(got, want.Quiescent()):
		t.Fatalf("reduced: %d empty-network states, want %d", len(got), len(want.Quiescent()))
	}
	learned := possibleSteps(e.catalog)
	for step := range possibleSteps(full.catalog) {
		if !learned[step] {
			t.Fatalf("the reduction never learned of the step %q", step)
		}
	}
	compared.count("reduced", o.States < int64(want.Len()))
	compared.count("swept", !o.Reduced)
	compared.count("handed back", estimates && o.Reduced && e.full.Units() > 1)
}

// replays reports whether a finding is a run that violates a property.
func replays(t *rapid.T, sys *system.System, p properties.Property, found *Finding) {
	if found == nil {
		t.Fatalf("%s: no run", p.Name)
	}
	if _, err := tracing.Record(sys, p, found.Run); err != nil {
		t.Fatalf("%s: %v", p.Name, err)
	}
}

func TestASweepThatKeepsNoPathsStillFindsTheRun(t *testing.T) {
	forgetful := small
	forgetful.ForgetPaths = true
	compared := tally{}
	forEachSmall(t, 80, func(t *rapid.T, sys *system.System, want *reference.Graph) {
		e := open(t, sys, forgetful)
		defer e.Close()
		for _, name := range []string{properties.Mutex, properties.Deadlock} {
			goals := goal(t, sys, name)
			if want.Nearest(goals[0]) >= 0 {
				replays(t, sys, goals[0], e.Sweep(Query{Goals: goals, Paths: true}).Found[name])
				compared.count(name, true)
			}
		}
	})
	compared.require(t, tally{properties.Mutex: 10, properties.Deadlock: 30})
}

// Fair cycles are looked for in the whole graph and class by class, on one worker and on several.
func TestLassosAgreeWithTheReference(t *testing.T) {
	forgetful := small
	forgetful.ForgetPaths = true
	compared := tally{}
	forEachSmall(t, 130, func(t *rapid.T, sys *system.System, want *reference.Graph) {
		goals, length := goal(t, sys, properties.Starvation), want.ShortestLasso()
		var runs []tracing.Run
		for workers, thresholds := range []Thresholds{DefaultThresholds, small, forgetful} {
			e := open(t, sys, thresholds)
			o := e.Lasso(Query{Goals: goals, Workers: 1 + workers}, 0)
			e.Close()
			if length < 0 && (!o.Complete || o.States != int64(want.Len())) {
				t.Fatalf("%+v: %+v, want no lasso in %d states", thresholds, o, want.Len())
			}
			if length >= 0 {
				replays(t, sys, goals[0], o.Found[properties.Starvation])
				runs = append(runs, o.Found[properties.Starvation].Run)
			}
		}
		if length >= 0 && (len(runs[0].Steps) != length || !reflect.DeepEqual(runs[0], runs[1])) {
			t.Fatalf("got %+v, want the first two equal and of %d steps", runs, length)
		}
		compared.count("lasso", length >= 0)
		compared.count("none", length < 0)
	})
	compared.require(t, tally{"lasso": 8, "none": 100})
}

// Hulls may prove only what the ticking reference cannot refute, and zones must find
// what it finds, in as few steps.
func TestTimedSearchesAgreeWithTicks(t *testing.T) {
	compared := tally{}
	reference.ForEachRealLock(t, 120, func(t *rapid.T, sys *system.System) {
		if !sys.About().Timed {
			return
		}
		want, err := reference.Explore(sys, false, 1500)
		if err != nil || want == nil {
			return
		}
		e := open(t, sys, small)
		defer e.Close()
		if rapid.IntRange(0, 3).Draw(t, "estimates") < 3 {
			e.Thresholds.Estimate = DefaultThresholds.Estimate
		}
		for _, name := range []string{properties.Mutex, properties.Deadlock} {
			q := Query{Goals: goal(t, sys, name), Workers: 3, Allowance: 300}
			length := want.Nearest(q.Goals[0])
			nearest, fast := e.Nearest(q), e.Reduced(q)
			if nearest.Complete != (length < 0) || fast.Complete != (length < 0) {
				t.Fatalf("%s: %+v and %+v, but the nearest violation is at %d", name, nearest, fast, length)
			}
			if length >= 0 && len(nearest.Found[name].Steps) != length {
				t.Fatalf("%s: %+v, want %d steps", name, nearest.Found[name], length)
			}
			compared.count("violated", length >= 0)
			exact := e.exactNearest(q)
			if exact.Complete != (length < 0) || length >= 0 && len(exact.Found[name].Steps) != length {
				t.Fatalf("%s: %+v with exact zones, but the nearest violation is at %d", name, exact, length)
			}
			compared.count("fewer hulls than zones", nearest.Reduced && nearest.States < exact.States)
			compared.count("absorbed", fast.Complete && fast.States < nearest.States)
		}
		starves, goals := want.ShortestLasso() >= 0, goal(t, sys, properties.Starvation)
		o := e.Lasso(Query{Goals: goals, Workers: 3, Exact: rapid.IntRange(0, 3).Draw(t, "exact") == 3}, 0)
		if starves {
			replays(t, sys, goals[0], o.Found[properties.Starvation])
		} else if !o.Complete {
			t.Fatalf("got %+v, want no lasso", o)
		}
		compared.count("lasso", starves)
		compared.count("cycles but no lasso", !starves && !e.Acyclic())
	})
	compared.require(t, tally{
		"violated": 20, "fewer hulls than zones": 10, "absorbed": 3, "lasso": 3, "cycles but no lasso": 3,
	})
}
