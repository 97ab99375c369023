package properties_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func keyOf(sys *system.System, v system.View) (key []byte) {
	for _, node := range sys.Nodes() {
		key = v.Local(node).AppendKey(key)
		for _, m := range v.Inbox(node) {
			key = m.AppendKey(key)
		}
	}
	return key
}

func TestMonitorShowsAScenarioTheStateBefore(t *testing.T) {
	var seen []byte
	spy := properties.FromRule(system.Rule{Role: system.Scenario, Broken: func(m system.Observation) bool {
		seen = keyOf(m.System, m.Before)
		return true
	}})
	faults := model.Faults{Crashes: 1, Restarts: 1, Drops: 1, Duplicates: 1, Leaves: 1, Joins: 1}
	for _, network := range []model.Network{model.Unordered, model.FIFO, model.Causal} {
		settings := model.Settings{Nodes: 4, Rounds: model.Rounds{2}, Network: network, Faults: faults}
		sys, err := system.New(system.Of(protocols.Lamport{}), settings)
		if err != nil {
			t.Fatal(err)
		}
		w, rng := sys.Start(), rand.New(rand.NewPCG(1, 1))
		m := properties.NewMonitor(w, spy)
		for range 50 {
			m.Reset()
			if violated, _ := m.Violates(spy); violated {
				t.Fatal("a scenario is violated before any step")
			}
			for steps := w.Steps(false); len(steps) > 0; steps = w.Steps(false) {
				before, step := keyOf(sys, w), steps[rng.IntN(len(steps))]
				if _, err := m.Do(step); err != nil {
					t.Fatal(err)
				}
				if violated, err := m.ComesToViolate(spy); !violated || err != nil || !slices.Equal(seen, before) {
					t.Fatalf("on a %v network, %+v is judged on another state (error %v)", network, step, err)
				}
			}
		}
	}
}
