package timeline_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// Every run draws the same cases, unless -rapid.seed is given.
func init() { _ = flag.Set("rapid.seed", "1") }

// After every step, the timeline has the phases and messages that the model has.
func TestAgreesWithTheModel(t *testing.T) {
	faults := model.Faults{Crashes: 2, Restarts: 1, Drops: 1, Duplicates: 2, Leaves: 1, Joins: 1, Partitions: 1}
	sys, err := system.New(system.Of(protocols.Lamport{}),
		model.Settings{Nodes: 4, Rounds: model.Rounds{2}, Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	judged, err := properties.Select(sys.Protocol(), properties.FIFO) // which admits prompted requests
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		w := sys.Start()
		var steps []system.Step
		moments := [][]string{inModel(w)}
		for enabled := w.Steps(true); len(enabled) > 0 && len(steps) < 30; enabled = w.Steps(true) {
			steps = append(steps, rapid.SampledFrom(enabled).Draw(t, "step"))
			if _, err := w.Do(steps[len(steps)-1]); err != nil {
				t.Fatal(err)
			}
			moments = append(moments, inModel(w))
		}
		walk, err := tracing.NewWalk(t.Context(), sys, judged, steps)
		if err != nil {
			t.Fatal(err)
		}
		line, err := timeline.Of(walk.Run, "", nil)
		if err != nil {
			t.Fatal(err)
		}
		for time, want := range moments {
			if got := inTimeline(line, time); !slices.Equal(got, want) {
				t.Fatalf("after step %d: got %q, want %q", time, got, want)
			}
		}
	})
}

func inModel(w *system.World) (facts []string) {
	for _, node := range w.System().Nodes() {
		facts = append(facts, fmt.Sprintln(node, w.Local(node).Phase))
		for _, from := range w.System().Nodes() {
			for _, m := range w.Channel(from, node) {
				facts = append(facts, fmt.Sprintln(node, from, m.Text()))
			}
		}
	}
	slices.Sort(facts)
	return facts
}

func inTimeline(t *timeline.Timeline, time int) (facts []string) {
	for _, lane := range t.Lanes {
		for _, span := range lane.Spans {
			if span.From <= time && time < span.To {
				facts = append(facts, fmt.Sprintln(lane.Name, span.Phase))
			}
		}
	}
	for _, a := range slices.Concat(t.Arrows[time+1:]...) {
		if a.Sent <= time && a.Fate != timeline.Duplicated {
			facts = append(facts, fmt.Sprintln(t.Lanes[a.To].Name, t.Lanes[a.From].Name, a.Text))
		}
	}
	slices.Sort(facts)
	return facts
}
