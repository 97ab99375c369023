package cycles

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/termination"
)

// RuledOut reports whether the steps that searches have met so far cannot form a cycle
// of states. It looks at single nodes only.
func RuledOut(c *catalog.Catalog) bool {
	if c.Sys.Renumbers() {
		return false
	}
	var nodes []termination.Node[ID]
	for _, t := range c.Nodes {
		var steps []termination.Edge
		effects := map[ID]termination.Effect[ID]{}
		for _, step := range t.PossibleSteps() {
			e := &c.Effects()[step.Effect]
			if e.Gain != 0 {
				continue // no run comes back from it
			}
			steps = append(steps, termination.Edge{From: step.From, To: step.To, Effect: step.Effect})
			if _, known := effects[step.Effect]; !known {
				effects[step.Effect] = termination.Effect[ID]{Consumes: c.Input(step.Input).Message, Sends: c.Sent(e)}
			}
		}
		node := termination.Node[ID]{Locals: t.Locals() + 1, Effects: effects, Steps: slices.Values(steps)}
		nodes = append(nodes, node)
	}
	return termination.Certain(nodes)
}
