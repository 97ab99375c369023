package system

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/model"
)

// firstKey begins with some keys, and on a request adds 2 and takes whichever key comes first.
type firstKey struct{ keys []int }

func (p firstKey) Init(model.Effects[int]) map[int]bool {
	queue := map[int]bool{}
	for _, key := range p.keys {
		queue[key] = true
	}
	return queue
}

func (firstKey) Step(queue map[int]bool, _ model.Event[int], _ model.Effects[int]) map[int]bool {
	queue[2] = true
	for key := range queue {
		delete(queue, key)
		break
	}
	return queue
}

func TestMapOrderIsCaughtInOneLateStep(t *testing.T) {
	const runs = 600
	for _, keys := range [][]int{{1, 2}, {1}} {
		missed := 0
		for range runs {
			sys, err := New(Of(firstKey{keys}), model.Settings{Nodes: 1})
			if err != nil {
				t.Fatal(err)
			}
			stepper := sys.NewStepper()
			stepper.verified = earlySteps
			if _, err := stepper.Verify(Call{Kind: model.Request, Node: 1, Local: sys.Initial(1).Local}); err == nil {
				missed++
			}
		}
		t.Logf("with the keys %v, missed in %d runs of %d", keys, missed, runs)
		if missed > runs/40 {
			t.Error("that is more than one in 40")
		}
	}
}
