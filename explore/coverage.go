package explore

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/engine"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// coverageStates is the most states that steps are counted from.
const coverageStates = 500_000

// coverage counts steps in a search of its own, since the searches that judge
// properties skip all the steps that they can.
func coverage(sys *system.System, meter *limits.Meter) (*Coverage, error) {
	e, err := engine.New(sys, catalog.Plain, meter)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	g, err := e.Graph()
	if err != nil {
		return nil, err
	}
	defer g.Close()
	complete, _ := g.ExtendWithin(coverageStates) // Complete says whether it stopped early
	counted := &Coverage{States: int64(g.Len()), Complete: complete, Steps: map[string]int64{}}
	alike := map[engine.Edge]int64{}
	for state := uint32(1); int(state) <= g.Len(); state++ {
		for _, edge := range g.Edges(state) {
			node := sys.Index(g.Step(edge).Node)
			if edge.To != 0 && g.Phase(state, node) != model.Critical && g.Phase(edge.To, node) == model.Critical {
				counted.Steps["enter"]++
			}
			edge.To = 0
			alike[edge]++
		}
	}
	for edge, count := range alike {
		consumed, _ := g.Consumed(edge)
		counted.Steps[g.Step(edge).Category(consumed)] += count
	}
	return counted, nil
}
