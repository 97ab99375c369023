package main

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
)

func TestEveryRunOfThreeNodes(t *testing.T) {
	exploretest.Prove(t, MyLock{}, explore.Nodes(3), explore.Rounds(2))
}

func TestRandomRunsOfTenNodes(t *testing.T) {
	exploretest.Stress(t, MyLock{}, explore.Nodes(10), explore.Runs(200))
}
