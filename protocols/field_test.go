package protocols_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var (
	safeAndLive = explore.Properties("mutex", "deadlock", "starvation")
	oneRound    = explore.Rounds(1)
	anyRounds   = explore.Rounds(model.Unbounded)
	oneCrash    = explore.Faults(model.Faults{Crashes: 1})
	oneRestart  = explore.Faults(model.Faults{Crashes: 1, Restarts: 1})
	oneDrop     = explore.Faults(model.Faults{Drops: 1})
)

// refuteIn pins the length of the shortest violation.
func refuteIn[S, M any](t *testing.T, steps int, p model.Protocol[S, M], property string, options ...explore.Option) {
	t.Helper()
	if got := len(exploretest.Refute(t, p, property, options...).Steps); got != steps {
		t.Errorf("%s is violated in %d steps, want %d", property, got, steps)
	}
}

// proveUnfairLock pins a protocol that is correct without faults, but keeps no
// order and survives no crash.
func proveUnfairLock[S, M any](t *testing.T, p model.Protocol[S, M]) {
	t.Helper()
	for nodes := 1; nodes <= 3; nodes++ {
		exploretest.Prove(t, p, explore.Nodes(nodes), explore.Rounds(2), safeAndLive)
	}
	exploretest.Stress(t, p, explore.Nodes(8), explore.Runs(50), safeAndLive)
	exploretest.Refute(t, p, "fifo", explore.Rounds(2))
	exploretest.Refute(t, p, "deadlock", oneRound, oneCrash)
}

func TestProveMaekawa1985(t *testing.T) {
	sets := protocols.VotingSets{model.SetOf(1, 2, 3), model.SetOf(2, 3), model.SetOf(1, 3)}
	exploretest.Prove(t, protocols.Maekawa1985{}, explore.Rounds(2), safeAndLive)
	exploretest.Prove(t, protocols.Maekawa1985{Sets: sets}, oneRound, explore.Properties("mutex"))
	refuteIn(t, 9, protocols.Maekawa1985{Sets: sets}, "deadlock", oneRound)
	exploretest.Prove(t, protocols.Maekawa1985{Sets: sets, Repair: true}, explore.Rounds(2), safeAndLive)
	proveUnfairLock(t, protocols.Maekawa1985{Repair: true})
}

func TestProveCarvalhoRoucairol(t *testing.T) {
	proveUnfairLock(t, protocols.CarvalhoRoucairol{})
	exploretest.Prove(t, protocols.CarvalhoRoucairol{}, twoNodes, explore.Rounds(6), safeAndLive)
}

func TestProveSuzukiKasami(t *testing.T) {
	proveUnfairLock(t, protocols.SuzukiKasami{})
	exploretest.Refute(t, protocols.SuzukiKasami{}, "mutex", oneRound, oneRestart)
}

func TestProveRaymond(t *testing.T) {
	proveUnfairLock(t, protocols.Raymond{})
	for _, tree := range []string{"binary", "line", "star"} {
		exploretest.Prove(t, protocols.Raymond{Tree: tree}, explore.Nodes(4), anyRounds, safeAndLive)
	}
	exploretest.Refute(t, protocols.Raymond{}, "mutex", oneRound, oneRestart)
}

func TestProveNaimiTrehel(t *testing.T) {
	proveUnfairLock(t, protocols.NaimiTrehel{})
	exploretest.Prove(t, protocols.NaimiTrehel{}, explore.Nodes(4), anyRounds, safeAndLive)
	exploretest.Refute(t, protocols.NaimiTrehel{}, "mutex", oneRound, oneRestart)
}
