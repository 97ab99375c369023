package protocols_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestASuccessorMustLearnWhoHoldsTheLock(t *testing.T) {
	careless := protocols.CentralElected{Successor: "assumes-free"}
	exploretest.Prove(t, careless, anyRounds, safeAndLive)
	refuteIn(t, 6, careless, "mutex", oneRound, oneCrash)

	for nodes := 1; nodes <= 4; nodes++ {
		allButOne := explore.Faults(model.Faults{Crashes: nodes - 1})
		exploretest.Prove(t, protocols.CentralElected{}, explore.Nodes(nodes), anyRounds, allButOne, safeAndLive)
	}
}

func TestAnElectedServerTrustsItsDetector(t *testing.T) {
	exploretest.Refute(t, protocols.CentralElected{}, "mutex", oneRound, explore.Faults(model.Faults{Suspicions: 1}))
	exploretest.Refute(t, protocols.CentralElected{}, "mutex", oneRound, oneRestart)
}
