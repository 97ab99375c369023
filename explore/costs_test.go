package explore_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func costFrom(least, most int) explore.Cost {
	return explore.Cost{Least: float64(least), Most: float64(most), Found: true}
}

func costAtLeast(least int) explore.Cost {
	return explore.Cost{Least: float64(least), Found: true, Unbounded: true}
}

func TestTextbookCosts(t *testing.T) {
	exactly := func(n int) explore.Cost { return costFrom(n, n) }
	for _, c := range []struct {
		p                      system.Protocol
		n                      int
		messages, client, sync explore.Cost
	}{
		{system.Of(protocols.Central{}), 3, exactly(3), exactly(2), exactly(2)},
		{system.Of(protocols.Lamport{}), 3, exactly(3 * 2), exactly(2), exactly(1)},
		{system.Of(protocols.Lamport{}), 4, exactly(3 * 3), exactly(2), exactly(1)},
		{system.Of(protocols.RicartAgrawala{}), 3, exactly(2 * 2), exactly(2), exactly(1)},
		{system.Of(protocols.RicartAgrawala{}), 4, exactly(2 * 3), exactly(2), exactly(1)},
		{system.Of(protocols.Maekawa{Rescind: true}), 3, exactly(3 * 1), exactly(2), exactly(1)},
		{system.Of(protocols.Maekawa{Rescind: true}), 7, exactly(3 * 2), exactly(2), costFrom(1, 2)},
		{system.Of(protocols.Ring{}), 4, costAtLeast(1), costFrom(0, 4), costFrom(1, 3)},
		{system.Of(protocols.FairRing{}), 4, costAtLeast(5), costFrom(4, 8), costFrom(5, 7)},
	} {
		got, err := explore.RunCosts(
			t.Context(),
			c.p,
			explore.Nodes(c.n),
			explore.CostBudget(30_000),
			explore.Properties("mutex"),
		)
		if err != nil {
			t.Fatal(err)
		}
		if got.Alone != (explore.LoneCosts{Messages: c.messages, ClientDelay: c.client}) || got.SyncDelay != c.sync {
			t.Errorf("%s, N=%d: alone %+v, sync %+v; want %+v", c.p.About().Name, c.n, got.Alone, got.SyncDelay, c)
		}
	}
}

func TestCostsUnderContention(t *testing.T) {
	for _, c := range []struct {
		p                   system.Protocol
		messages, overtaken explore.Cost
	}{
		{system.Of(protocols.Central{}), costFrom(3, 3), costAtLeast(0)},
		{system.Of(protocols.Ring{}), costAtLeast(1), costFrom(0, 2)},
		{system.Of(protocols.Lamport{}), costFrom(6, 6), costFrom(0, 2)},
		{system.Of(protocols.RicartAgrawala{}), costFrom(4, 4), costFrom(0, 2)},
		{system.Of(protocols.Voting{}), explore.Cost{Least: 5, Most: 6, Found: true, Stuck: true}, costAtLeast(0)},
	} {
		got, err := explore.RunCosts(t.Context(), c.p)
		if err != nil {
			t.Fatal(err)
		}
		if got.Contended != c.messages || got.Overtaken != c.overtaken {
			t.Errorf("%s: contended %+v, overtaken %+v", c.p.About().Name, got.Contended, got.Overtaken)
		}
	}
}

func TestCostsBeyondTheBudgetArePartial(t *testing.T) {
	got, err := explore.Measure(t.Context(), protocols.Lamport{}, explore.CostBudget(20))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []explore.Cost{
		got.Alone.Messages, got.Alone.ClientDelay, got.Contended, got.SyncDelay, got.Overtaken,
	} {
		if !c.Partial || c.Stuck {
			t.Errorf("%+v, want it partial and not stuck", c)
		}
	}
}

// deferential lets in only P2, which first makes P1 give up any request that it has.
type deferential struct{}

func (deferential) Step(s struct{}, e model.Event[string], out model.Effects[string]) struct{} {
	switch {
	case e.Kind == model.Request && out.Self() == 2:
		out.Send(1, "ASK")
	case e.Msg == "ASK":
		if out.Phase() == model.Waiting {
			out.GiveUp()
		}
		out.Send(2, "OK")
	case e.Msg == "OK":
		out.Enter()
	}
	return s
}

func TestARequestThatWasGivenUpIsNotOvertaken(t *testing.T) {
	got, err := explore.Measure(t.Context(), deferential{}, explore.Nodes(2), explore.Properties("mutex"))
	if err != nil {
		t.Fatal(err)
	}
	if got.Overtaken != costFrom(0, 0) {
		t.Errorf("overtaken %+v, want never", got.Overtaken)
	}
}
