package tracing

import (
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// readingOrder rearranges the steps that t was recorded from, so that an effect
// follows its cause as closely as it can.
//
// Each node keeps its own order, and so each channel that of its sends and of its
// deliveries: a step's Index stays right.
func readingOrder(t *counterexamples.Trace, steps []system.Step) []system.Step {
	arranged := make([]system.Step, 0, len(t.Steps))
	start := 0
	for end := range t.Steps {
		if !isFixed(t, end) {
			continue
		}
		for _, i := range causeThenEffect(t.Steps[start : end+1]) {
			arranged = append(arranged, steps[start+i])
		}
		start = end + 1
	}
	return arranged
}

// isFixed reports whether no step may move past step i: the last, the first of
// the cycle, and any that decides whether messages vanish.
func isFixed(t *counterexamples.Trace, i int) bool {
	return i == len(t.Steps)-1 || i == len(t.Steps)-t.Cycle || system.ChangesLinks(t.Steps[i].Event())
}

// causeThenEffect returns an order for the steps in which each is put off until
// another needs it. The last stays last.
func causeThenEffect(steps []counterexamples.Step) (order []int) {
	// A step needs the one before it at its node, and then its cause.
	needs, needed := make([][]int, len(steps)), make([]bool, len(steps))
	latest, sender := map[model.Node]int{}, map[int]int{}
	for i, step := range steps {
		need := func(earlier int, exists bool) {
			if exists {
				needs[i], needed[earlier] = append(needs[i], earlier), true
			}
		}
		earlier, exists := latest[step.Node]
		need(earlier, exists)
		earlier, exists = sender[step.Message]
		if step.IsPrompted() {
			earlier, exists = latest[step.Peer]
			latest[step.Peer] = i // which must still be as it was when it prompted
		}
		need(earlier, exists)
		latest[step.Node] = i
		for _, m := range step.Sends {
			sender[m.ID] = i
		}
	}

	placed := make([]bool, len(steps))
	var place func(int)
	place = func(i int) {
		if placed[i] {
			return
		}
		for _, earlier := range needs[i] {
			place(earlier)
		}
		placed[i], order = true, append(order, i)
	}
	for i := range steps {
		if !needed[i] {
			place(i)
		}
	}
	return order
}
