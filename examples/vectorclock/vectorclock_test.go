package vectorclock_test

import (
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/vectorclock"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
)

func TestEveryRunOfFewNodes(t *testing.T) {
	exploretest.Prove(t, vectorclock.Lock{}, explore.Nodes(2), explore.Rounds(3))
	exploretest.Prove(t, vectorclock.Lock{}, explore.Nodes(3), explore.Rounds(1))
}

func TestRandomRunsOfTenNodes(t *testing.T) {
	exploretest.Stress(t, vectorclock.Lock{}, explore.Nodes(10), explore.Runs(300))
}

// deaf learns nothing from a prompt.
type deaf struct{ vectorclock.Lock }

func (deaf) Prompted(s, _ vectorclock.State) vectorclock.State { return s }

func TestFIFONeedsThePromptedHook(t *testing.T) {
	trace := exploretest.Refute(t, deaf{}, "fifo", explore.Nodes(2))
	if steps := strings.Join(trace.StepLines(), "\n"); !strings.Contains(steps, "prompted") {
		t.Errorf("no prompt in:\n%s", steps)
	}
}

func TestOrderByNodeNumberDeadlocksThreeNodes(t *testing.T) {
	exploretest.Prove(t, vectorclock.Lock{ByNode: true}, explore.Nodes(2), explore.Rounds(3))
	exploretest.Refute(t, vectorclock.Lock{ByNode: true}, "deadlock", explore.Nodes(3), explore.Rounds(1))
}
