package system_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestHindsightSeesWhatACloneWould(t *testing.T) {
	faults := model.Faults{Crashes: 1, Restarts: 1, Drops: 2, Duplicates: 2, Leaves: 1, Joins: 1, Partitions: 1}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, network := range []model.Network{model.FIFO, model.Unordered} {
		settings := model.Settings{Nodes: 4, Rounds: model.Rounds{2}, Network: network, Faults: faults}
		sys, err := system.New(system.Of(protocols.Lamport{}), settings)
		if err != nil {
			t.Fatal(err)
		}
		for range 100 {
			w := sys.Start()
			for steps := w.Steps(false); len(steps) > 0; steps = w.Steps(false) {
				compareHindsight(t, w, steps[rng.IntN(len(steps))])
			}
		}
	}
}

func compareHindsight(t *testing.T, w *system.World, step system.Step) {
	t.Helper()
	var hindsight system.Hindsight
	before := w.Clone()
	hindsight.Note(w, step)
	if _, err := w.Do(step); err != nil {
		t.Fatal(err)
	}
	for _, node := range w.System().Nodes() {
		sameInbox := slices.Equal(hindsight.Inbox(node), before.Inbox(node))
		if !sameInbox || !reflect.DeepEqual(hindsight.Local(node), before.Local(node)) {
			t.Fatalf("after %+v, hindsight is wrong about %v", step, node)
		}
	}
}
