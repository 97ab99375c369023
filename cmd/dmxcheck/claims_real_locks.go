package main

import "github.com/dmxcheck/dmxcheck/cli"

const timedLease = "-proto timed-lease -n 3 -rounds inf -props mutex"

var leaseClaims = []cli.Claim{
	claim("lease", "A lease of 15 s is safe if its holder stops after 10 s.",
		when("if it counts from sending its request, and clocks and pauses are within bounds",
			holds(timedLease+" -drift 1% -pause 4s")),
		when("if it may pause for 5 s", holds(timedLease+" -pause 5s")),
		when("if it counts from the receipt of the grant", holds(timedLease+" -opt from=receipt"))),
	claim("lease", "Fencing tokens protect the resource, whenever a lease runs out.",
		simply(holds("-proto lease -n 3 -rounds 1 -opt fencing=true -props resource"))),
}

const leaderElection = "-proto leader-election -n 2 -rounds 1 -partitions 1 -props mutex"

var leaderElectionClaims = []cli.Claim{
	claim("leader-election", "With the usual timeouts of Kubernetes, there is never more than one leader.",
		when("if a node may be cut off, and no message takes more than 2 s", holds(leaderElection+" -delay 2s")),
		when("if a message may take 3 s", holds(leaderElection+" -delay 3s"))),
}

const zooKeeperLoss = "-proto zookeeper -n 2 -rounds 1 -delay 500ms -drops 1 -props mutex,starvation"

var zooKeeperClaims = []cli.Claim{
	claim("zookeeper", "The ZooKeeper recipe survives a lost message.",
		when("if a client that has no answer to CREATE first looks for its znode", holds(zooKeeperLoss)),
		when("if it just creates another", holds(zooKeeperLoss+" -opt retry=create"))),
}

const (
	redlock        = "-proto redlock -n 2 -rounds 1 -opt expiry=timed -props mutex"
	redlockRestart = redlock + " -crashes 1 -restarts 1"
)

var redlockClaims = []cli.Claim{
	claim("redlock", "Redlock is safe, however slow the network is.",
		when("if drift and pauses stay within its allowance of 100 ms", holds(redlock+" -drift 0.2% -pause 50ms")),
		when("if a client may pause for the whole allowance", holds(redlock+" -pause 100ms")),
		when("if a server may crash, and come back empty at once", holds(redlockRestart+" -crash-who S2")),
		when("if it may crash, but then stays away for one time to live",
			holds(redlockRestart+" -crash-who helpers -opt restart=delayed"))),
}
