package protocols_test

import (
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var onePartition = explore.Faults(model.Faults{Partitions: 1})

func delay(d time.Duration) explore.Option { return explore.Timing(model.Timing{Delay: d}) }

func TestProveTimedLease(t *testing.T) {
	exploretest.Prove(t, protocols.TimedLease{}, anyRounds)
	exploretest.Prove(t, protocols.TimedLease{}, oneRound, oneCrash, explore.CrashWho(model.OnlyNodes))
	exploretest.Prove(t, protocols.TimedLease{TTL: time.Hour, Hold: time.Hour - time.Millisecond}, oneRound)
	exploretest.Refute(t, protocols.TimedLease{}, "mutex", oneRound, oneRestart)
}

func TestProveLeaderElection(t *testing.T) {
	election := protocols.LeaderElection{}
	exploretest.Prove(t, election, twoNodes, oneRound, onePartition, delay(time.Second), safeAndLive)
	exploretest.Prove(t, election, twoNodes, oneRound, oneRestart, delay(time.Second))
	exploretest.Refute(t, election, "mutex", twoNodes, oneRound, onePartition, delay(3*time.Second))
}

// A proof is worth little unless a candidate can succeed a leader that is cut off.
func TestACandidateTakesAnExpiredRecord(t *testing.T) {
	type transition = model.Transition[protocols.LeaderElectionState, protocols.LeaderElectionMessage]
	takeover := explore.Rules(model.Rule[protocols.LeaderElectionState, protocols.LeaderElectionMessage]{
		Name: "takeover",
		Never: func(t transition) bool {
			return t.Before.Vars(t.Node).Record.Holder == 1 && t.After.Vars(t.Node).Record.Holder == 2
		},
	})
	exploretest.Refute(t, protocols.LeaderElection{}, "takeover",
		twoNodes, oneRound, onePartition, delay(time.Second), takeover)
}

func TestZooKeeperSurvivesALostReplyOnlyByFindingItsZnode(t *testing.T) {
	quick, blind := delay(500*time.Millisecond), protocols.ZooKeeper{Retry: "create"}
	exploretest.Prove(t, blind, twoNodes, oneRound, quick)
	exploretest.Refute(t, blind, "starvation", explore.Nodes(1), oneRound, quick, oneDrop)
	exploretest.Prove(t, protocols.ZooKeeper{}, twoNodes, oneRound, quick, oneDrop)
	for _, fault := range []explore.Option{onePartition, oneRestart} {
		exploretest.Prove(t, protocols.ZooKeeper{}, twoNodes, oneRound, quick, fault, explore.Properties("mutex"))
	}
	exploretest.Refute(t, protocols.ZooKeeper{}, "mutex", twoNodes, oneRound, delay(2*time.Second))
}

func TestHeartbeatsNeedARoundTripWithinABeat(t *testing.T) {
	ring := protocols.HeartbeatRing{}
	exploretest.Prove(t, ring, oneRound, oneCrash, delay(999*time.Millisecond))
	exploretest.Prove(t, ring, oneRound, oneCrash, delay(500*time.Millisecond), safeAndLive)
	exploretest.Refute(t, ring, "mutex", oneRound, delay(time.Second))
}

func TestAPauseOfTheWholeAllowanceBreaksRedlock(t *testing.T) {
	pause := explore.Timing(model.Timing{Pause: 100 * time.Millisecond})
	exploretest.Refute(t, protocols.Redlock{Expiry: "timed"}, "mutex", twoNodes, oneRound, pause)
}
