package protocols_test

import (
	"os"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestProveFTRing(t *testing.T) {
	for _, c := range []struct {
		nodes  int
		faults model.Faults
		long   bool
	}{
		{nodes: 1, faults: model.Faults{Crashes: 2, Restarts: 2}},
		{nodes: 2, faults: model.Faults{Crashes: 3, Restarts: 3, Joins: 1}},
		{nodes: 3, faults: model.Faults{Crashes: 1, Restarts: 1}},
		{nodes: 3, faults: model.Faults{Crashes: 2, Restarts: 1}},
		{nodes: 3, faults: model.Faults{Crashes: 1, Joins: 2}}, // the only founder may die first
		{nodes: 3, faults: model.Faults{Crashes: 1, Leaves: 1, Joins: 1}},
		{nodes: 4},
		{nodes: 4, faults: model.Faults{Crashes: 2}},
		{nodes: 4, faults: model.Faults{Leaves: 1, Joins: 1}},
		{nodes: 3, faults: model.Faults{Crashes: 2, Restarts: 2}, long: true},
		{nodes: 3, faults: model.Faults{Crashes: 2, Restarts: 1, Leaves: 1, Joins: 1}, long: true},
		{nodes: 4, faults: model.Faults{Crashes: 1, Restarts: 1}, long: true},
		{nodes: 4, faults: model.Faults{Crashes: 1, Leaves: 1, Joins: 1}, long: true},
	} {
		settings := model.Settings{Nodes: c.nodes, Faults: c.faults, Network: model.FIFO}
		t.Run(settings.String(), func(t *testing.T) {
			if c.long && os.Getenv("DMXCHECK_LONG") != "1" {
				t.Skip("set DMXCHECK_LONG=1")
			}
			exploretest.Prove(t, protocols.FTRing{}, explore.Settings(settings), anyRounds, safeAndLive)
		})
	}
}

func TestFTRingAsTaughtLosesTheToken(t *testing.T) {
	taught := protocols.FTRing{Token: "ignore"}
	exploretest.Prove(t, taught, anyRounds, explore.Faults(model.Faults{Joins: 1}), safeAndLive)
	exploretest.Prove(t, taught, anyRounds, oneCrash, explore.Properties("mutex"))
	refuteIn(t, 4, taught, "deadlock", anyRounds, oneCrash)
	refuteIn(t, 4, taught, "deadlock", anyRounds, explore.Faults(model.Faults{Leaves: 1}))
}

func TestFTRingThatRegeneratesMakesTwoTokens(t *testing.T) {
	naive := protocols.FTRing{Token: "regenerate"}
	exploretest.Prove(t, naive, anyRounds, oneCrash, explore.Properties("deadlock", "starvation"))
	refuteIn(t, 5, naive, "mutex", anyRounds, oneCrash)
}

func TestFTRingUnderFalseSuspicionIsLiveButUnsafe(t *testing.T) {
	ring, live := protocols.FTRing{}, explore.Properties("deadlock", "starvation")
	once := explore.Faults(model.Faults{Suspicions: 1})
	refuteIn(t, 6, ring, "mutex", anyRounds, once)
	exploretest.Prove(t, ring, anyRounds, once, live)
	// Here two nodes may drop each other.
	exploretest.Prove(t, ring, explore.Nodes(2), anyRounds, explore.Faults(model.Faults{Suspicions: 2}), live)
}

func TestFTRingNeedsItsNetwork(t *testing.T) {
	ring := protocols.FTRing{}
	exploretest.Refute(t, ring, "mutex", oneRound, oneRestart, explore.Network(model.Unordered))
	exploretest.Refute(t, ring, "mutex", oneRound, explore.Faults(model.Faults{Duplicates: 1}))
	exploretest.Refute(t, ring, "deadlock", oneRound, explore.Faults(model.Faults{Drops: 1}))
}
