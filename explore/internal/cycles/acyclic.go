package cycles

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/catalog"
	"github.com/dmxcheck/dmxcheck/explore/internal/scc"
)

// RuledOut reports whether the steps that searches have met so far cannot form a cycle
// of states. It looks at single nodes only: a step of a cycle returns its node to where
// it was, through other such steps, and any message that it consumes is sent by one of
// them. If that leaves no step, there is no cycle.
func RuledOut(c *catalog.Catalog) bool {
	if c.Sys.Renumbers() {
		return false
	}
	leavesClass := func(s catalog.LocalStep) bool { return c.Effects()[s.Effect].Gain != 0 }
	candidates := make([][]catalog.LocalStep, len(c.Nodes))
	for node, t := range c.Nodes {
		candidates[node] = slices.DeleteFunc(t.PossibleSteps(), leavesClass)
	}
	for before := -1; ; {
		all := slices.Concat(candidates...)
		if len(all) == 0 || len(all) == before {
			return len(all) == 0
		}
		before = len(all)
		sent := sentBy(c, all)
		unsent := func(s catalog.LocalStep) bool { return !sent[c.Input(s.Input).Message] }
		for node, t := range c.Nodes {
			candidates[node] = onCycles(slices.DeleteFunc(candidates[node], unsent), t.Locals())
		}
	}
}

// sentBy has the messages of some steps, and 0, which stands for no message.
func sentBy(c *catalog.Catalog, steps []catalog.LocalStep) map[ID]bool {
	sent, posted := map[ID]bool{0: true}, map[ID]bool{}
	for _, step := range steps {
		if e := &c.Effects()[step.Effect]; !posted[e.Posts] {
			posted[e.Posts] = true
			for _, m := range c.Sent(e) {
				sent[m] = true
			}
		}
	}
	return sent
}

// onCycles returns those of a node's steps that lie on a cycle of them.
func onCycles(steps []catalog.LocalStep, locals int) []catalog.LocalStep {
	targets := make([][]ID, locals+1)
	for _, step := range steps {
		targets[step.From] = append(targets[step.From], step.To)
	}
	var components scc.Finder
	successors := func(dst []ID, from ID) []ID { return append(dst, targets[from]...) }
	components.Find(scc.Graph{Size: locals + 1, Successors: successors}, func([]ID, bool) {})
	label := components.Label
	return slices.DeleteFunc(steps, func(s catalog.LocalStep) bool { return label[s.From] != label[s.To] })
}
