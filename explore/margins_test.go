package explore_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func ExampleMargins() {
	report, err := explore.Margins(context.Background(), protocols.TimedLease{}, explore.Nodes(2))
	if err != nil {
		log.Fatal(err)
	}
	mutex := report.Properties[0]
	fmt.Printf("pause %v, drift %v, delay %v\n", mutex.Pause, mutex.Drift, mutex.Delay)
	// Output: pause under 5s, drift under 20%, delay any
}

// A lease that counts from receipt is safe exactly when D + hold(1+ρ) + P < ttl(1-ρ).
func TestMarginsAreThoseOfTheFormula(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(name string, most int) time.Duration {
			return time.Duration(rapid.IntRange(1, most).Draw(t, name)) * time.Second
		}
		lease := protocols.TimedLease{From: "receipt", TTL: seconds("ttl", 60), Hold: seconds("hold", 20)}
		percent := time.Duration(rapid.IntRange(0, 10).Draw(t, "drift"))
		given := model.Timing{Delay: seconds("delay", 5), Pause: seconds("pause", 5)}
		given.Drift = model.Drift(percent) * model.Percent
		report, err := explore.Margins(t.Context(), lease, explore.Nodes(2), explore.Rounds(1), explore.Timing(given))
		if err != nil {
			t.Fatal(err)
		}
		got := report.Properties[0]
		slack, sum := lease.TTL-lease.Hold, lease.TTL+lease.Hold
		expectMargin(t, got.Pause, 0, slack-sum*percent/100-given.Delay)
		expectMargin(t, got.Delay, 1, slack-sum*percent/100-given.Pause)
		// In parts per billion, rounded up.
		left, whole := slack-given.Delay-given.Pause, sum/time.Second
		expectMargin(t, got.Drift, 0, model.Drift((left+whole-1)/whole))
	})
}

func expectMargin[T time.Duration | model.Drift](t *rapid.T, got explore.Margin[T], least, violatedAt T) {
	violatedAt = max(least, violatedAt)
	if got.Trace == nil || got.ViolatedAt != violatedAt || got.Proved != (violatedAt > least) ||
		got.Proved && got.HoldsUpTo != violatedAt-1 {
		t.Fatalf("the margin is %v, violated at %v; want violated from %v on", got, got.ViolatedAt, violatedAt)
	}
}

func TestAMarginThatIsNoRoundNumberIsRoundedDown(t *testing.T) {
	report, err := explore.Margins(t.Context(), protocols.TimedLease{TTL: 20 * time.Second}, explore.Nodes(2))
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Properties[0].Drift.String(); got != "at most 33.3333333%" {
		t.Errorf("the margin is %s", got)
	}
}

func TestAStoppedSearchGivesNoMargin(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	report, err := explore.Margins(ctx, protocols.TimedLease{})
	if err != nil {
		t.Fatal(err)
	}
	if pause := report.Properties[0].Pause; pause.Proved || pause.String() != "unknown" {
		t.Errorf("the margin is %+v", pause)
	}
}

func TestMarginsNeedDurationsAndProofs(t *testing.T) {
	_, err := explore.Margins(t.Context(), protocols.Central{})
	if err == nil || !strings.Contains(err.Error(), "no durations") {
		t.Errorf("an untimed protocol: %v", err)
	}
	_, err = explore.Margins(t.Context(), protocols.TimedLease{}, explore.Random())
	if err == nil || !strings.Contains(err.Error(), "needs a proof") {
		t.Errorf("a random search: %v", err)
	}
}

// impatientLease has a client that gives up at its deadline, and so may take the answer
// to one request for that to the next.
type impatientLease struct{}

func (impatientLease) About() model.About {
	return model.About{Network: model.FIFO, Helpers: 1, Timed: true}
}

func (impatientLease) Step(taken bool, e model.Event[string], out model.Effects[string]) bool {
	switch {
	case e.Kind == model.Request:
		out.Send(model.Helper(1), "ACQUIRE")
		out.ArmFor("deadline", 10*time.Second)
	case e.Msg == "ACQUIRE" && !taken:
		out.Send(e.From, "OK")
		out.ArmFor("expiry", 15*time.Second)
		return true
	case e.Timer == "expiry":
		return false
	case e.Msg == "OK" && out.Phase() == model.Waiting:
		out.Enter()
	case e.Timer == "deadline" && out.Phase() == model.Waiting:
		out.GiveUp()
	case e.Timer == "deadline" && out.Phase() == model.Critical:
		out.StepDown()
	}
	return taken
}

func TestMarginsSeeABugThatNeedsASecondRequest(t *testing.T) {
	for want, rounds := range map[string][]explore.Option{"any": {explore.Rounds(1)}, "under 5s": nil} {
		report, err := explore.Margins(t.Context(), impatientLease{}, append(rounds, explore.Nodes(2))...)
		if err != nil {
			t.Fatal(err)
		}
		if delay := report.Properties[0].Delay; delay.String() != want {
			t.Errorf("the margin for delays is %v for %v, want %s", delay, delay.Rounds, want)
		}
	}
}
