package engine

import (
	"reflect"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestWorkersThatTakeTurnsFindWhatOneFinds(t *testing.T) {
	lasso := func(e *Engine, q Query) Outcome { return e.Lasso(q, 0) }
	three, endless := model.Settings{Nodes: 3}, model.Settings{Nodes: 3, Rounds: model.Rounds{model.Unbounded}}
	for name, c := range map[string]struct {
		protocol system.Protocol
		settings model.Settings
		property string
		search   func(*Engine, Query) Outcome
	}{
		"deadlock": {system.Of(protocols.Voting{}), three, properties.Deadlock, (*Engine).Nearest},
		"zones":    {system.Of(protocols.TimedLease{From: "receipt"}), three, properties.Mutex, (*Engine).Nearest},
		"lasso":    {system.Of(protocols.Central{Queue: "lowest"}), endless, properties.Starvation, lasso},
	} {
		var found []*Finding
		for _, workers := range []int{1, 4} {
			e := build(t, c.protocol, c.settings)
			e.Thresholds = small
			q := Query{Goals: goal(t, e.sys, c.property), Workers: workers}
			found = append(found, c.search(e, q).Found[c.property])
		}
		if found[0] == nil || !reflect.DeepEqual(found[0], found[1]) {
			t.Errorf("%s: one worker finds %+v, and four %+v", name, found[0], found[1])
		}
	}
}
