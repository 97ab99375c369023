package protocols_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestProveCentral(t *testing.T) {
	forEver := explore.Rounds(model.Unbounded)
	exploretest.Prove(t, protocols.Central{}, forEver, safeAndLive)
	exploretest.Refute(t, protocols.Central{}, "fifo")
	exploretest.Refute(t, protocols.Central{}, "mutex", explore.Faults(model.Faults{Duplicates: 1}))
	exploretest.Refute(t, protocols.Central{Queue: "lowest"}, "starvation", forEver)
}

func TestProveRing(t *testing.T) {
	exploretest.Prove(t, protocols.Ring{}, explore.Rounds(model.Unbounded), safeAndLive)
	exploretest.Refute(t, protocols.Ring{}, "fifo")
	exploretest.Refute(t, protocols.Ring{}, "deadlock", explore.Faults(model.Faults{Drops: 1}))
}

func TestProveFairRing(t *testing.T) {
	exploretest.Prove(t, protocols.FairRing{}, explore.Rounds(2))
}

func TestProveLamport(t *testing.T) {
	exploretest.Prove(t, protocols.Lamport{}, explore.Rounds(1))
	exploretest.Prove(t, protocols.Lamport{}, explore.Nodes(2), explore.Rounds(model.Unbounded))
	exploretest.Refute(t, protocols.Lamport{}, "mutex", explore.Nodes(2), explore.Network(model.Unordered))
	exploretest.Refute(t, protocols.Lamport{Reply: "hold"}, "deadlock", explore.Nodes(2))
}

func TestProveRicartAgrawala(t *testing.T) {
	exploretest.Prove(t, protocols.RicartAgrawala{}, explore.Rounds(1))
	exploretest.Prove(t, protocols.RicartAgrawala{}, explore.Nodes(2), explore.Rounds(model.Unbounded))
	exploretest.Stress(t, protocols.RicartAgrawala{}, explore.Nodes(10), explore.Runs(100))
	exploretest.Refute(t, protocols.RicartAgrawala{}, "deadlock", explore.Faults(model.Faults{Drops: 1}))
}

func TestProveVoting(t *testing.T) {
	exploretest.Prove(t, protocols.Voting{}, explore.Rounds(1), explore.Properties("mutex"))
	exploretest.Refute(t, protocols.Voting{}, "deadlock")
}

func TestProveVotingRescind(t *testing.T) {
	exploretest.Prove(t, protocols.Voting{Rescind: true}, explore.Rounds(1), safeAndLive)
	exploretest.Refute(t, protocols.Voting{Rescind: true}, "fifo")
}

func TestProveMaekawa(t *testing.T) {
	exploretest.Prove(t, protocols.Maekawa{}, explore.Rounds(2), explore.Properties("mutex"))
	exploretest.Refute(t, protocols.Maekawa{}, "deadlock")
}

func TestProveMaekawaRescind(t *testing.T) {
	exploretest.Prove(t, protocols.Maekawa{Rescind: true}, explore.Rounds(2), safeAndLive)
	exploretest.Refute(t, protocols.Maekawa{Rescind: true}, "fifo")
}
