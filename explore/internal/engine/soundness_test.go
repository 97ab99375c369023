package engine

import (
	"context"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/reference"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

func open(t rapid.TB, sys *system.System, watch Watch) *Engine {
	e, err := New(sys, watch, NewMeter(context.Background(), 1<<32))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func (c *crew) quiescent() map[string]bool {
	sp, found := c.in, map[string]bool{}
states:
	for number := id(1); int64(number) < c.set.top.Load(); number++ {
		state := c.set.state(number)
		for _, u := range state[:len(sp.sites)] {
			if state[0] == 0 || sp.details.Items[u].inbox != emptyInbox {
				continue states
			}
		}
		var unused system.Unused
		if sp.faultSlot != 0 {
			unused = system.Unused(state[sp.faultSlot])
		}
		found[reference.QuiescentKey(sp.sys.Nodes(), func(n model.Node) system.Local {
			slot := sp.sys.Index(n)
			return sp.sites[slot].locals[sp.details.Items[state[slot]].local].Local
		}, unused)] = true
	}
	return found
}

// takenSteps names the steps known to be possible, by content.
func (e *Engine) takenSteps() map[string]bool {
	taken := map[string]bool{}
	for _, s := range e.sites {
		for _, st := range s.steps {
			if !st.taken || system.IsFault(e.inputs.At(st.input).step.Kind) {
				continue
			}
			c := s.call(s.locals[st.from], e.inputs.At(st.input))
			taken[string(c.Message.AppendKey(c.Local.AppendKey([]byte{byte(c.Kind), byte(c.Node)})))+c.Timer] = true
		}
	}
	return taken
}

// Every search must visit exactly the reference's states, and the reduced one all
// those with an empty network, having learned of every step.
func TestSearchesAgreeWithTheReference(t *testing.T) {
	compared, reduced := 0, 0
	reference.ForEach(t, 1000, func(t *rapid.T, sys *system.System) {
		want, err := reference.Explore(sys, false, 600)
		if err != nil || want == nil {
			return
		}
		compared++
		full := open(t, sys, Plain)
		defer full.Close()
		for name, o := range map[string]Outcome{"nearest": full.Nearest(Query{}), "sweep": full.Sweep(Query{Workers: 2})} {
			if !o.Complete || o.States != int64(want.Len()) {
				t.Fatalf("%s: %+v, want %d states", name, o, want.Len())
			}
		}
		if full.Acyclic() && want.ShortestLasso() >= 0 {
			t.Fatal("there is a lasso in what is said to be acyclic")
		}
		if !Reducible(sys) {
			return
		}
		e := open(t, sys, Plain)
		defer e.Close()
		var got map[string]bool
		o := e.reduced(Query{Workers: 2, Allowance: rapid.SampledFrom([]int{300, 0}).Draw(t, "allowance")}, func(c *crew) { got = c.quiescent() })
		if quiescent := want.Quiescent(); !o.Complete || !maps.Equal(got, quiescent) {
			t.Fatalf("reduced: %+v with %d empty-network states, want %d", o, len(got), len(quiescent))
		}
		learned := e.takenSteps()
		for step := range full.takenSteps() {
			if !learned[step] {
				t.Fatalf("the reduction never learned of the step %q", step)
			}
		}
		if o.States < int64(want.Len()) {
			reduced++
		}
	})
	t.Logf("%d systems compared, %d of them reduced", compared, reduced)
	if reduced < compared/10 {
		t.Errorf("only %d of %d systems were reduced", reduced, compared)
	}
}
