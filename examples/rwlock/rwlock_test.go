package rwlock_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/examples/rwlock"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestAReaderWaitsOnlyForWritersAhead(t *testing.T) {
	exploretest.Refute(t, rwlock.RWLock{AnyWriter: true}, "deadlock", explore.Rounds(1))
	exploretest.Prove(t, rwlock.RWLock{}, explore.Nodes(4), explore.Rounds(model.Unbounded))
}

func TestReadersShare(t *testing.T) {
	alone := explore.Rules(model.Rule[rwlock.State, string]{
		Name: "alone",
		Always: func(v model.View[rwlock.State, string]) bool {
			return v.Phase(1) != model.Critical || v.Phase(2) != model.Critical
		},
	})
	exploretest.Refute(t, rwlock.RWLock{}, "alone", explore.Rounds(1), alone)
}
