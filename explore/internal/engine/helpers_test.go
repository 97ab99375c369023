package engine

import (
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// small makes a system of a few hundred states take all the ways of a large one.
var small = Thresholds{Share: 4, Estimate: 24, Sample: 8, WholeGraph: 1, Compact: 1}

func open(t rapid.TB, sys *system.System, thresholds Thresholds) *Engine {
	e, err := New(sys, catalog.Plain, limits.NewMeter(context.Background(), 1<<32))
	if err != nil {
		t.Fatal(err)
	}
	e.Thresholds = thresholds
	return e
}

func build(t *testing.T, p system.Protocol, s model.Settings) *Engine {
	t.Helper()
	sys, err := system.New(p, s)
	if err != nil {
		t.Fatal(err)
	}
	e := open(t, sys, DefaultThresholds)
	t.Cleanup(e.Close)
	return e
}

func goal(t rapid.TB, sys *system.System, name string) []properties.Property {
	goals, err := properties.Select(sys.Protocol(), name)
	if err != nil {
		t.Fatal(err)
	}
	return goals
}

// A tally counts the cases of each kind that a test has compared.
type tally map[string]int

func (c tally) count(kind string, applies bool) {
	if applies {
		c[kind]++
	}
}

// require fails a test that has compared too little to show anything.
func (c tally) require(t *testing.T, least tally) {
	t.Helper()
	t.Log(c)
	for kind, want := range least {
		if c[kind] < want {
			t.Errorf("%s: only %d cases, want %d", kind, c[kind], want)
		}
	}
}
