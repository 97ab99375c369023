package system_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// The longer runs use up the recycled memory, and go on beyond it.
func TestARecycledWorldIsAsGoodAsNew(t *testing.T) {
	sys, err := system.New(system.Of(protocols.Lamport{}), model.Settings{
		Nodes: 3, Rounds: model.Rounds{200}, Network: model.Causal, Faults: model.Faults{Crashes: 1, Partitions: 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	rng, recycled := rand.New(rand.NewPCG(1, 2)), sys.Start()
	for run, length := range []int{50, 1500, 20, 1500, 300, 300} {
		recycled.Recycle()
		fresh := sys.Start()
		for i := range length {
			steps := slices.DeleteFunc(fresh.Steps(false), func(step system.Step) bool {
				return system.IsFault(step.Kind) && i < length-15
			})
			if len(steps) == 0 {
				break
			}
			step := steps[rng.IntN(len(steps))]
			for _, w := range []*system.World{fresh, recycled} {
				if _, err := w.Do(step); err != nil {
					t.Fatal(err)
				}
			}
			if recycled.Fingerprint() != fresh.Fingerprint() {
				t.Fatalf("run %d differs after step %d", run, i)
			}
			messages := slices.DeleteFunc(recycled.Duties(), func(duty system.Duty) bool { return duty.ID == 0 })
			if len(messages) != fresh.InFlight() {
				t.Fatalf("run %d, step %d: %d duties for %d messages", run, i, len(messages), fresh.InFlight())
			}
		}
	}
}

func TestRecyclingSparesTheCallsThatAnAuditKeeps(t *testing.T) {
	sys, err := system.New(system.Of(protocols.RicartAgrawala{}), model.Settings{Nodes: 3, Rounds: model.Rounds{9}})
	if err != nil {
		t.Fatal(err)
	}
	rng, w := rand.New(rand.NewPCG(1, 2)), sys.Start()
	w.Verify(true)
	for range 3 {
		w.Recycle()
		for range 50 {
			steps := w.Steps(false)
			if _, err := w.Do(steps[rng.IntN(len(steps))]); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := w.Audit(); err != nil {
		t.Error(err)
	}
}
