package protocols_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var (
	twoNodes     = explore.Nodes(2)
	resourceSafe = explore.Properties("resource")
	allIsWell    = explore.Properties("mutex", "deadlock", "resource", "writes-accepted")
)

func TestProveLease(t *testing.T) {
	plain, fenced := protocols.Lease{}, protocols.Lease{Fencing: true}
	refuteIn(t, 7, plain, "mutex", oneRound)
	refuteIn(t, 13, plain, "resource", oneRound)
	exploretest.Prove(t, plain, oneRound, explore.Properties("deadlock", "starvation"))
	exploretest.Prove(t, plain, explore.Nodes(1), explore.Rounds(2))

	refuteIn(t, 7, fenced, "mutex", oneRound)
	exploretest.Refute(t, fenced, "writes-accepted", oneRound)
	exploretest.Prove(t, fenced, oneRound, resourceSafe)
	exploretest.Prove(t, fenced, twoNodes, oneRound, oneRestart, resourceSafe)

	exploretest.Prove(t, protocols.Lease{Fencing: true, Expiry: "never"}, explore.Rounds(2), allIsWell)
}

func TestOnlyExpiryOutlivesAClient(t *testing.T) {
	helpersStayUp := explore.Rules(model.Rule[protocols.LeaseState, protocols.LeaseMessage]{
		Name: "helpers-stay-up",
		Within: func(v model.View[protocols.LeaseState, protocols.LeaseMessage]) bool {
			return v.Phase(model.Helper(1)) != model.Down && v.Phase(model.Helper(2)) != model.Down
		},
	})
	exploretest.Prove(t, protocols.Lease{}, twoNodes, oneRound, oneCrash, helpersStayUp, explore.Properties("deadlock"))
	exploretest.Refute(t, protocols.Lease{Expiry: "never"}, "deadlock", twoNodes, oneRound, oneCrash, helpersStayUp)
}

func TestProveRedlock(t *testing.T) {
	plain, fenced := protocols.Redlock{}, protocols.Redlock{Fencing: true}
	refuteIn(t, 15, plain, "mutex", twoNodes, oneRound)
	refuteIn(t, 21, plain, "resource", twoNodes, oneRound)
	exploretest.Prove(t, plain, twoNodes, oneRound, explore.Properties("deadlock", "starvation"))
	exploretest.Prove(t, plain, explore.Nodes(1), explore.Rounds(2), allIsWell)

	refuteIn(t, 15, fenced, "mutex", twoNodes, oneRound)
	exploretest.Prove(t, fenced, twoNodes, oneRound, resourceSafe)
}

func TestRedlockWithoutExpiryFailsByARestart(t *testing.T) {
	lasting := protocols.Redlock{Fencing: true, Expiry: "never"}
	exploretest.Prove(t, lasting, twoNodes, oneRound, allIsWell)
	exploretest.Prove(t, lasting, twoNodes, oneRound, oneCrash, explore.Properties("mutex"))
	refuteIn(t, 18, protocols.Redlock{Expiry: "never"}, "mutex", twoNodes, oneRound, oneRestart)
}

func TestRedlockGivesTwoHoldersOneFencingToken(t *testing.T) {
	distinct := explore.Rules(model.Rule[protocols.RedlockState, protocols.LeaseMessage]{
		Name: "distinct",
		Always: func(v model.View[protocols.RedlockState, protocols.LeaseMessage]) bool {
			return v.Phase(1) != model.Critical || v.Phase(2) != model.Critical || v.Vars(1).Fence != v.Vars(2).Fence
		},
	})
	exploretest.Refute(t, protocols.Redlock{Fencing: true}, "distinct", twoNodes, oneRound, distinct)
}

func TestAStaleUnlockSparesALaterKey(t *testing.T) {
	exploretest.Prove(t, protocols.Redlock{Expiry: "never", Retries: 1}, explore.Nodes(1), oneRound,
		explore.Network(model.Unordered), explore.Properties("holder-has-keys"), holderHasKeys)
}

// holderHasKeys is what makes Redlock safe as long as no key expires.
var holderHasKeys = explore.Rules(model.Rule[protocols.RedlockState, protocols.LeaseMessage]{
	Name: "holder-has-keys",
	Always: func(v model.View[protocols.RedlockState, protocols.LeaseMessage]) bool {
		keys := 0
		for node := range v.Nodes().All() {
			if v.Vars(node).Key == 1 {
				keys++
			}
		}
		return v.Phase(1) != model.Critical || keys >= 2
	},
})

func TestRedlockUnlocksASuspectedServer(t *testing.T) {
	noKeyLeft := explore.Rules(model.Rule[protocols.RedlockState, protocols.LeaseMessage]{
		Name: "no-key-left",
		Always: func(v model.View[protocols.RedlockState, protocols.LeaseMessage]) bool {
			keys, inFlight := false, 0
			for node := range v.Nodes().All() {
				keys = keys || v.Vars(node).Key != 0
				inFlight += len(v.InFlight(node))
			}
			return !keys || inFlight > 0 || v.Phase(1) != model.Idle
		},
	})
	exploretest.Prove(t, protocols.Redlock{Expiry: "never"}, explore.Nodes(1), oneRound,
		explore.Faults(model.Faults{Suspicions: 1}), explore.Properties("no-key-left"), noKeyLeft)
}

func TestOneLostMessageBlocksNoRedlockClient(t *testing.T) {
	exploretest.Prove(t, protocols.Redlock{}, explore.Nodes(1), explore.Rounds(2), oneDrop)
}
