package explore_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Random runs of real locks must find no violation that the reference does not, and on
// systems this small they should find nearly all.
func TestRandomRunsAgreeWithTheReference(t *testing.T) {
	var violations, found int
	reference.ForEachRealLock(t, 30, func(t *rapid.T, sys *system.System) {
		g, _ := reference.Explore(sys, false, 500)
		if g == nil {
			return
		}
		chosen, _ := properties.Select(sys.Protocol(), properties.Mutex, properties.Deadlock, properties.Starvation)
		report, err := trySampling(t.Context(), sys.Protocol(), explore.Settings(sys.Settings()),
			explore.Runs(100), explore.Workers(1), explore.Properties(properties.Names(chosen)...))
		if err != nil {
			t.Fatal(err)
		}
		for i, p := range chosen {
			want := g.Nearest(p) >= 0 || p.Observes.Has(properties.Cycles) && g.ShortestLasso() >= 0
			got := report.Results[i].Verdict == explore.Violated
			if got && !want {
				t.Fatalf("%s is violated, but not in the reference", p.Name)
			}
			if want {
				violations++
			}
			if got {
				found++
			}
		}
	})
	t.Logf("found %d of %d violations", found, violations)
	if violations < 20 || 10*found < 9*violations {
		t.Error("that is too few")
	}
}

func TestLinearizableAgreesWithMutexOnRealLocks(t *testing.T) {
	violated := 0
	reference.ForEachRealLock(t, 60, func(t *rapid.T, sys *system.System) {
		report, err := trySampling(t.Context(), sys.Protocol(), explore.Settings(sys.Settings()),
			explore.Runs(8), explore.Workers(1), explore.Properties(properties.Mutex, properties.Linearizable))
		if err != nil {
			t.Fatal(err)
		}
		mutex, second := report.Results[0], report.Results[1]
		if mutex.Verdict != second.Verdict || mutex.Runs != second.Runs {
			t.Fatalf("got %+v and %+v", mutex, second)
		}
		if mutex.Verdict == explore.Violated {
			violated++
		}
	})
	if violated < 5 {
		t.Errorf("only %d systems violated mutex", violated)
	}
}

// A watchdog lets a waiting node in once the pings of a helper stop, which they never do.
type watchdog struct{}

func (watchdog) About() model.About { return model.About{Helpers: 1} }

func (watchdog) Step(s struct{}, e model.Event[string], out model.Effects[string]) struct{} {
	switch {
	case out.Self().IsHelper():
		out.Send(e.From, "PONG")
	case e.Kind == model.Timer:
		out.Enter()
	case out.Phase() == model.Waiting:
		out.Arm("watchdog")
		out.Send(model.Helper(1), "PING")
	}
	return s
}

func TestRandomRunsLetATimerBeResetForEver(t *testing.T) {
	report := sampled(t, system.Of(watchdog{}), explore.Nodes(1), explore.Rounds(1), explore.Properties("starvation"))
	if trace := report.Results[0].Trace; trace == nil || trace.Cycle == 0 {
		t.Errorf("got %+v", report.Results[0])
	}
}
