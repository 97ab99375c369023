package tlalamport_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/tlalamport"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
)

// The count is the one published for the TLA+ example. Deadlock holds because a
// step that leaves the bound is still a step that could happen.
func TestTheStatesAreThoseOfTheTLAExample(t *testing.T) {
	report := exploretest.Prove(t, tlalamport.Lock{MaxClock: 6},
		explore.Nodes(3), explore.Rounds(model.Unbounded), explore.Unreduced(), explore.Properties("mutex", "deadlock"))
	if got := report.Result("mutex").States; got != 724_274 {
		t.Errorf("%d states, want 724,274", got)
	}
}
