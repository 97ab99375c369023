package main

import "github.com/dmxcheck/dmxcheck/cli"

// The flags of each question's own setting.
const (
	lamportSetting = "-proto lamport -n 3 -rounds 1 -requesters 1,2"
	votingSetting  = "-proto voting -n 5 -rounds 2,1 -requesters 1,2"
)

var lamportQuiz = cli.Quiz{
	Name: "lamport",
	Question: "Of three nodes that run Lamport's algorithm, P1 and P2 request at once. " +
		"Can P2's RELEASE make P3 drop P1's request from its queue?",
	Readings: []cli.Reading{{
		Title: "1. Lamport's algorithm: a RELEASE removes its sender's request",
		Checks: []cli.Check{{
			Flags:      lamportSetting + " -props lamport-quiz",
			IfHolds:    "IMPOSSIBLE. In no ordering of the events does P2's RELEASE remove P1's request at P3.",
			IfViolated: "POSSIBLE. P2's RELEASE can remove P1's request at P3.",
			ShowTrace:  true,
		}, {
			Flags:      "-proto lamport -n 5 -rounds inf -props lamport-quiz",
			IfHolds:    "It is impossible even with five nodes that all request without limit.",
			IfViolated: "It is possible if five nodes may all request any number of times.",
		}, {
			Flags: lamportSetting + " -props lamport-quiz-premise",
			IfViolated: "The question is not an empty one: " +
				"P3 really does receive P2's RELEASE while it holds P1's request.",
			IfHolds: "The question is an empty one: P3 never receives P2's RELEASE while it holds P1's request.",
		}},
	}, {
		Title: "2. As it is often taught: a RELEASE pops the head of the queue, whoever's request that is",
		Checks: []cli.Check{{
			Flags:      lamportSetting + " -opt release=head -props lamport-quiz",
			IfViolated: "POSSIBLE, even on FIFO channels.",
			IfHolds:    "IMPOSSIBLE on FIFO channels.",
			ShowTrace:  true,
		}, {
			Flags:      "-proto lamport -n 3 -rounds 1 -opt release=head",
			IfHolds:    "Popping the head harms neither mutual exclusion nor fairness, even if all three request.",
			IfViolated: "Popping the head does harm.",
		}, {
			Flags:      "-proto lamport -n 3 -rounds 1 -opt release=head -net causal -props lamport-quiz",
			IfHolds:    "Under causal delivery it is IMPOSSIBLE, even if all three request.",
			IfViolated: "Under causal delivery it is POSSIBLE.",
		}},
	}},
}

var votingQuiz = cli.Quiz{
	Name: "voting",
	Question: "Of five nodes that vote by majority, P1 and P2 request. P1 wins, and later requests again. " +
		"Can P3, P4 or P5 have two requests of P1 in its queue?",
	Readings: []cli.Reading{{
		Title: "1. RELEASE goes to everyone, over FIFO channels",
		Checks: []cli.Check{{
			Flags:      votingSetting + " -props voting-quiz",
			IfHolds:    "IMPOSSIBLE. In no ordering of the events does P3, P4 or P5 queue two requests of P1.",
			IfViolated: "POSSIBLE.",
			ShowTrace:  true,
		}},
	}, {
		Title: "2. RELEASE goes only to those who voted",
		Checks: []cli.Check{{
			Flags:      votingSetting + " -opt release=voters -props voting-quiz",
			IfViolated: "POSSIBLE, even on FIFO channels.",
			IfHolds:    "IMPOSSIBLE on FIFO channels.",
			ShowTrace:  true,
		}},
	}, {
		Title: "3. RELEASE goes to everyone, but messages may overtake each other",
		Checks: []cli.Check{{
			Flags:      votingSetting + " -net unordered -props voting-quiz",
			IfViolated: "POSSIBLE.",
			IfHolds:    "IMPOSSIBLE.",
			ShowTrace:  true,
		}},
	}},
}
