// Dmxcheck checks distributed mutual exclusion protocols under every ordering of
// their events. Run "dmxcheck help" for its commands and flags.
package main

import (
	"github.com/dmxcheck/dmxcheck"
	"github.com/dmxcheck/dmxcheck/cli"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

var app = cli.App{
	Protocols: []system.Protocol{
		system.Of(protocols.Central{}),
		system.Of(protocols.Ring{}),
		system.Of(protocols.FairRing{}),
		system.Of(protocols.Lamport{}),
		system.Of(protocols.RicartAgrawala{}),
		system.Of(protocols.Voting{}),
		system.Of(protocols.Voting{Rescind: true}),
		system.Of(protocols.Maekawa{}),
		system.Of(protocols.Maekawa{Rescind: true}),
		system.Of(protocols.Maekawa1985{}),
		system.Of(protocols.CarvalhoRoucairol{}),
		system.Of(protocols.SuzukiKasami{}),
		system.Of(protocols.Raymond{}),
		system.Of(protocols.NaimiTrehel{}),
		system.Of(protocols.CentralElected{}),
		system.Of(protocols.FTRing{}),
		system.Of(protocols.HeartbeatRing{}),
		system.Of(protocols.Lease{}),
		system.Of(protocols.Redlock{}),
		system.Of(protocols.TimedLease{}),
		system.Of(protocols.LeaderElection{}),
		system.Of(protocols.ZooKeeper{}),
	},
	Source:  dmxcheck.Source,
	Quizzes: []cli.Quiz{lamportQuiz, votingQuiz},
	Claims:  claims,
}

func main() { app.Main() }
