package leasebugs_test

import (
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/examples/leasebugs"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
)

// tellApart refutes one property of the mistake, and proves all that the fix promises.
func tellApart[S, M any](t *testing.T, mistake, fix model.Protocol[S, M], property string, s model.Settings) {
	t.Helper()
	exploretest.Refute(t, mistake, property, explore.Settings(s))
	exploretest.Prove(t, fix, explore.Settings(s))
}

func twoNodes(timing model.Timing, faults model.Faults) model.Settings {
	return model.Settings{Nodes: 2, Rounds: model.Rounds{2}, Timing: timing, Faults: faults}
}

var (
	drifting = twoNodes(model.Timing{Drift: model.Percent}, model.Faults{})
	cutOff   = twoNodes(model.Timing{Drift: model.Percent, Delay: time.Second}, model.Faults{Partitions: 1})
)

func TestARenewalNeedsADeadline(t *testing.T) {
	tellApart(t, leasebugs.Renewed{Call: time.Minute}, leasebugs.Renewed{}, "mutex", cutOff)
}

func TestAFailedRenewalMustEndTheHold(t *testing.T) {
	tellApart(t, leasebugs.Renewed{StepDown: "never"}, leasebugs.Renewed{StepDown: "on-expiry"}, "mutex", cutOff)
}

func TestTheAllowanceIsSubtracted(t *testing.T) {
	tellApart(t, leasebugs.Key{Flaw: leasebugs.AddsAllowance}, leasebugs.Key{}, "mutex", drifting)
}

func TestALateGrantIsAFailure(t *testing.T) {
	tellApart(t, leasebugs.Key{Flaw: leasebugs.AcceptsLate}, leasebugs.Key{}, "mutex", drifting)
}

func TestAClientUnlocksOnlyItsOwnValue(t *testing.T) {
	tellApart(t, leasebugs.Key{Flaw: leasebugs.UnlocksAny}, leasebugs.Key{}, "mutex", drifting)
}

func TestAKeyAndItsExpiryAreSetInOneCall(t *testing.T) {
	twoCalls := leasebugs.Key{Flaw: leasebugs.TwoCalls}
	exploretest.Prove(t, twoCalls, explore.Settings(drifting))
	dying := drifting
	dying.Faults.Crashes, dying.CrashWho = 1, model.OnlyNodes
	tellApart(t, twoCalls, leasebugs.Key{}, "starvation", dying)
}

func TestAGrantThatComesTooLateIsReleased(t *testing.T) {
	tellApart(t, leasebugs.Wait{IgnoresLate: true}, leasebugs.Wait{}, "deadlock", drifting)
}
