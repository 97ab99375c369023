package reference

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// depths maps each state, less what it knows of time, to the fewest steps that reach it.
func (g *Graph) depths() map[string]int {
	depths := map[string]int{}
	for _, s := range g.states {
		w := s.world.Clone()
		w.IgnoreTime()
		if _, seen := depths[w.Fingerprint()]; !seen {
			depths[w.Fingerprint()] = s.depth
		}
	}
	return depths
}

func TestZonesReachWhatTicksDo(t *testing.T) {
	const limit = 1200
	var compared, restricted, starving int
	property := func(t *rapid.T, sys *system.System) {
		ticks, err := Explore(sys, false, limit)
		if err != nil || ticks == nil {
			return
		}
		zones := &Graph{}
		if complete, _ := zones.search(sys, 2*limit); !complete {
			return
		}
		if got, want := zones.depths(), ticks.depths(); !maps.Equal(got, want) {
			t.Fatalf("zones reach %d states and ticks %d, or not in as many steps", len(got), len(want))
		}
		// Only the cycles of ticks have to let time pass, so this shows that those of zones can.
		starves := ticks.ShortestLasso() >= 0
		if got := zones.ShortestLasso() >= 0; got != starves {
			t.Fatalf("a fair cycle that starves a node: %v over zones, %v with ticks", got, starves)
		}
		compared++
		if starves {
			starving++
		}
		if zones.holdsBackATimer() {
			restricted++
		}
	}
	forEach(t, 120, property, map[string]*rapid.Generator[Case]{"timed": RealLock(true)})
	forEach(t, 15, property, map[string]*rapid.Generator[Case]{"lease": Lease()})
	t.Logf("%d systems; time held back a timer in %d, and a node starved in %d", compared, restricted, starving)
	if compared < 30 || restricted < 15 || starving < 3 {
		t.Error("that is too few")
	}
}

func (g *Graph) holdsBackATimer() bool {
	for _, s := range g.states {
		for _, duty := range s.world.Duties() {
			if duty.Timer != "" && !s.world.Due(duty.Node, duty.Timer) {
				return true
			}
		}
	}
	return false
}

// A long run over zones, which forget what they can, must have concrete times. And a
// step that they rule out must have none.
func TestRunsHaveTimesExactlyIfZonesAllowThem(t *testing.T) {
	refused := 0
	forEach(t, 300, func(t *rapid.T, sys *system.System) {
		dice := diceFrom(t)
		timed, timeless := sys.Start(), sys.Start()
		timeless.IgnoreTime()
		timeline := sys.NewTimeline()
		for range 60 {
			steps := timed.Steps(false)
			if dice.IntN(10) == 0 {
				steps = timeless.Steps(false)
			}
			if len(steps) == 0 {
				break
			}
			step := steps[dice.IntN(len(steps))]
			outcome, _ := timeless.Do(step)
			timeline.Add(timeless, step, outcome)
			times, err := timeline.Times(nil)
			if allowed := timed.Enabled(step, false); allowed != (err == nil) {
				t.Fatalf("the zone allows %+v: %v; but the timeline says: %v", step, allowed, err)
			}
			if err != nil {
				refused++
				return
			}
			if _, err := timeline.Times(maps.Collect(slices.All(times))); err != nil {
				t.Fatalf("the timeline refuses its own times %v: %v", times, err)
			}
			_, _ = timed.Do(step)
		}
	}, map[string]*rapid.Generator[Case]{"timed": RealLock(true), "lease": Lease()})
	if refused < 20 {
		t.Errorf("only %d runs were ruled out", refused)
	}
}
