package tracing_test

import (
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// Also when it goes on from a walk that has been gone on from before.
func TestAWalkIsJudgedAsAReplay(t *testing.T) {
	violations := 0
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.SampledFrom([]system.Protocol{ring, voting, lamport}).Draw(t, "protocol")
		settings := model.Settings{Nodes: 2, Rounds: model.Rounds{2}, Network: model.Unordered}
		sys, judged := must(system.New(p, settings)), must(properties.Select(p))
		walks := []*tracing.Walk{must(tracing.NewWalk(t.Context(), sys, judged, nil))}
		for range 12 {
			from := walks[max(0, len(walks)-rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "back"))]
			if choices := from.World.Steps(true); len(choices) > 0 {
				walks = append(walks, must(from.Take(t.Context(), rapid.SampledFrom(choices).Draw(t, "step"))))
			}
		}
		for _, walk := range walks {
			want := must(tracing.ScriptOf(must(tracing.Transcribe(sys, walk.Steps))).Replay(t.Context(), sys, judged))
			violations += len(want.Violations)
			if !reflect.DeepEqual(&walk.Outcome, want) {
				t.Fatalf("the walk has %+v, the replay %+v", walk.Outcome, want)
			}
		}
	})
	if violations == 0 {
		t.Error("no walk violated anything")
	}
}

func TestAWalkDoesNotGoOverItsStepsAgain(t *testing.T) {
	sys := must(system.New(ring, unbounded))
	walk := must(tracing.NewWalk(t.Context(), sys, must(properties.Select(ring)), nil))
	take := func() { walk = must(walk.Take(t.Context(), walk.World.Steps(false)[0])) }
	early := testing.AllocsPerRun(100, take)
	for range 500 {
		take()
	}
	if late := testing.AllocsPerRun(100, take); late > 2*early {
		t.Errorf("a step allocates %v times at first, and %v times later", early, late)
	}
}
