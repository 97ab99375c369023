package main

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/cli"
)

// claims state what is taught and what it predicts. Their verdicts are not written here.
var claims = slices.Concat(
	centralClaims, ringClaims, lamportClaims, ricartAgrawalaClaims, votingClaims, maekawaClaims, ftRingClaims,
	quizClaims, leaseClaims, leaderElectionClaims, zooKeeperClaims, redlockClaims,
)

func holds(flags string) cli.Test    { return cli.Test{Flags: flags} }
func violated(flags string) cli.Test { return cli.Test{Flags: flags, Violated: true} }

func when(assumption string, tests ...cli.Test) cli.Case {
	return cli.Case{When: assumption, Tests: tests}
}

func claim(topic, says string, cases ...cli.Case) cli.Claim {
	return cli.Claim{Topic: topic, Says: says, Cases: cases}
}

// simply is the only case of a claim.
func simply(tests ...cli.Test) cli.Case { return when("", tests...) }

const (
	withoutPrompts = "if applications talk only through the protocol"
	withPrompts    = "if a waiting application may prompt another to request"
)

var centralClaims = []cli.Claim{
	claim("central", "A central server is safe.",
		simply(holds("-proto central -n 5 -rounds inf -props mutex"))),
	claim("central", "A central server serves requests in the order in which they were made.",
		when(withoutPrompts, holds("-proto central -n 3 -rounds 2 -props fifo -prompts=false")),
		when(withPrompts, holds("-proto central -n 3 -rounds 2 -props fifo"))),
	// With one client, a run in which it waits for ever is one in which the server crashed.
	claim("central", "The crash of the central server stops everyone: even a lone client waits for ever.",
		simply(violated("-proto central -n 1 -rounds 1 -crashes 1 -props deadlock"))),
	claim("central", "Electing a successor makes the central server fault-tolerant.",
		when("if the successor takes the lock to be free",
			holds("-proto central-elected -n 3 -rounds 1 -crashes 1 -opt successor=assumes-free -props mutex")),
		when("if it first asks every live node who holds the lock",
			holds("-proto central-elected -n 4 -rounds inf -crashes 2 -props mutex,deadlock,starvation")),
		when("if it asks, but a live server may be suspected",
			holds("-proto central-elected -n 3 -rounds 1 -suspicions 1 -props mutex"))),
}

var ringClaims = []cli.Claim{
	claim("ring", "The token ring is unfair: a later request can enter first.",
		when(withPrompts, violated("-proto ring -n 3 -rounds 2 -props fifo")),
		when(withoutPrompts, violated("-proto ring -n 3 -rounds 2 -props fifo -prompts=false"))),
	claim("ring", "A token that carries the earliest timestamp makes the ring fair.",
		simply(holds("-proto fair-ring -n 5 -rounds inf"))),
}

var lamportClaims = []cli.Claim{
	claim("lamport", "Lamport's algorithm needs only a reliable network.",
		when("on FIFO channels", holds("-proto lamport -n 5 -rounds inf")),
		when("if messages may overtake each other", holds("-proto lamport -n 2 -rounds 1 -net unordered -props mutex")),
		when("if they may, but a node holds its reply to a later request until that node has replied",
			holds("-proto lamport -n 3 -rounds 1 -net unordered -opt reply=hold-earlier"))),
	claim("lamport", "In Lamport's algorithm, a node may hold its reply whenever it has a request of its own.",
		simply(holds("-proto lamport -n 2 -rounds 1 -opt reply=hold -props deadlock"))),
}

var ricartAgrawalaClaims = []cli.Claim{
	claim("ricart-agrawala", "Ricart-Agrawala is safe and fair.",
		simply(holds("-proto ricart-agrawala -n 7 -rounds inf"))),
	claim("ricart-agrawala", "Ricart-Agrawala is the optimised form of Lamport's algorithm: it needs fewer messages.",
		simply(cli.Test{
			Flags:       "-proto ricart-agrawala -n 5 -requesters 1",
			CheaperThan: "-proto lamport -n 5 -requesters 1",
		})),
	claim("ricart-agrawala", "Ricart-Agrawala survives no crash, not even that of a node that never requested.",
		simply(violated("-proto ricart-agrawala -n 3 -rounds 1 -crashes 1 -crash-when idle -props deadlock"))),
}

var votingClaims = []cli.Claim{
	claim("voting", "Majority voting is safe.",
		simply(holds("-proto voting -n 3 -rounds inf -props mutex"),
			holds("-proto voting -n 5 -rounds 1 -requesters 1,2,3 -props mutex"))),
	claim("voting", "Majority voting can deadlock.",
		simply(violated("-proto voting -n 3 -rounds 1 -props deadlock"))),
	claim("voting", "RESCIND cures the deadlock of majority voting.",
		simply(holds("-proto voting-rescind -n 3 -rounds inf -props mutex,deadlock"),
			holds("-proto voting-rescind -n 5 -rounds 1 -requesters 1,2,3 -props mutex,deadlock,starvation"))),
	claim("voting", "Majority voting is fair: it serves requests in the order in which they were made.",
		when("without RESCIND", holds("-proto voting -n 3 -rounds 1 -props fifo")),
		when("with RESCIND", holds("-proto voting-rescind -n 3 -rounds 1 -props fifo")),
		when("with RESCIND, "+withoutPrompts,
			holds("-proto voting-rescind -n 5 -rounds 1 -requesters 1,2 -props fifo -prompts=false"))),
	claim("voting", "Majority voting keeps working with N/2-1 nodes down.",
		when("with RESCIND, if only nodes crash that never requested",
			holds("-proto voting-rescind -n 4 -rounds 1 -requesters 1,2 -crashes 1 -crash-when idle "+
				"-props mutex,deadlock")),
		when("with RESCIND, if a node may die holding votes",
			holds("-proto voting-rescind -n 4 -rounds 1 -requesters 1,2 -crashes 1 -props deadlock")),
		when("without RESCIND, even if only nodes crash that never requested",
			holds("-proto voting -n 4 -rounds 1 -requesters 1,2 -crashes 1 -crash-when idle -props deadlock"))),
	claim("voting", "A release also clears the request from those who did not vote for it, "+
		"so that none of them queues two requests of one node.",
		when("if RELEASE goes to everyone", holds("-proto voting -n 3 -rounds 2 -requesters 1,2 -props voting-quiz")),
		when("if it goes only to those who voted",
			holds("-proto voting -n 3 -rounds 2 -requesters 1,2 -opt release=voters -props voting-quiz"))),
}

var maekawaClaims = []cli.Claim{
	claim("maekawa", "Maekawa's algorithm is safe exactly when every two voting sets intersect.",
		when("for sets that intersect",
			holds("-proto maekawa -n 7 -rounds inf -props mutex"),
			holds("-proto maekawa -n 13 -rounds inf -props mutex")),
		when("for sets of which just two do not",
			violated("-proto maekawa -n 4 -rounds 1 -opt sets=1,2/2,3/3,4/2,3,4 -props mutex"))),
	claim("maekawa", "Maekawa's algorithm can deadlock, and RESCIND cures that.",
		simply(violated("-proto maekawa -n 7 -rounds 1 -props deadlock"),
			holds("-proto maekawa-rescind -n 7 -rounds inf -props mutex,deadlock"))),
	claim("maekawa", "Maekawa's algorithm needs fewer messages than majority voting.",
		simply(cli.Test{
			Flags:       "-proto maekawa -n 7 -requesters 1",
			CheaperThan: "-proto voting -n 7 -requesters 1",
		})),
}

const ftRingCrash = "-proto ft-ring -n 4 -rounds inf -crashes 1"

var ftRingClaims = []cli.Claim{
	claim("ft-ring", "Heartbeats and re-linking make a ring fault-tolerant.",
		when("as taught, with nothing done about the token", holds(ftRingCrash+" -opt token=ignore -props deadlock")),
		when("if the node that re-links makes a new token at once",
			holds(ftRingCrash+" -opt token=regenerate -props mutex")),
		when("if it first claims the token in a lap of the ring",
			holds(ftRingCrash+" -props mutex,deadlock,starvation")),
		when("if it does, but a live node may be suspected",
			holds("-proto ft-ring -n 3 -rounds 1 -suspicions 1 -props mutex"))),
	claim("ft-ring", "A node that misses a heartbeat is dead, so it is safe to link past it.",
		when("if a round trip is always shorter than the beat of 2 s",
			holds("-proto heartbeat-ring -n 3 -rounds 1 -crashes 1 -delay 999ms")),
		when("if it may take a whole beat", holds("-proto heartbeat-ring -n 3 -rounds 1 -delay 1s"))),
}

var quizClaims = []cli.Claim{
	quizClaim("In Lamport's algorithm, P2's RELEASE cannot make P3 drop P1's request from its queue.", lamportQuiz),
	quizClaim("When five nodes vote by majority, none of P3, P4 and P5 can have two requests of P1 in its queue.",
		votingQuiz),
}

// quizClaim answers a quiz with no, under each reading. A reading's first check is the question itself.
func quizClaim(says string, quiz cli.Quiz) cli.Claim {
	c := claim("quiz", says)
	for _, reading := range quiz.Readings {
		c.Cases = append(c.Cases, when("under reading "+reading.Title, holds(reading.Checks[0].Flags)))
	}
	return c
}
