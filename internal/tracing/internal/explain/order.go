package explain

import (
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Order explains a trace that violates a property with an observer, from what that has
// seen: the start, and then each step.
func Order(t *counterexamples.Trace, p properties.Property, seen []properties.Observation) (lines []string) {
	s := storyOf(t)
	switch {
	case p.Rule == nil:
		lines = overtakes(seen)
	case p.Rule.Role == system.InOrder:
		lines = s.inOrder(p, seen)
	default:
		lines = s.unmet(p, seen)
	}
	if p.Rule != nil && p.Rule.IsZero() {
		lines = slices.Insert(lines, 0, breaks(p))
	}
	return append(lines, s.faults(model.Set{})...)
}

// when names an observation by its index.
func when(index int) string {
	if index == 0 {
		return "At the start"
	}
	return fmt.Sprintf("At step %d", index)
}

func (s story) inOrder(p properties.Property, seen []properties.Observation) (lines []string) {
	conditions := p.Rule.Conditions
	for index, observation := range seen {
		if met := len(lines); met < len(conditions) && observation.Has(met) {
			lines = append(lines, fmt.Sprintf("%s, %s is true.", when(index), conditions[met].Says))
		}
	}
	return append(lines, s.lastChanges()...)
}

func (s story) unmet(p properties.Property, seen []properties.Observation) []string {
	var since int
	for index, observation := range slices.Backward(seen) {
		if observation.Has(1) {
			break
		}
		if observation.Has(0) {
			since = index
		}
	}
	conditions := p.Rule.Conditions
	first := fmt.Sprintf("%s, %s is true, and from then on %s never is.",
		when(since), conditions[0].Says, conditions[1].Says)
	if s.Cycle == 0 {
		return []string{
			first,
			"The run may end here: nobody is inside, no message is in flight, no timer is armed, " +
				"and nobody has to request.",
		}
	}
	return []string{
		first,
		fmt.Sprintf(
			"From step %d on, the run can repeat without end. "+
				"That is fair: it puts off no message, timer or exit for ever.",
			len(s.Steps)-s.Cycle+1,
		),
	}
}

// overtakes tells of the oldest request that still waits, which has been overtaken the most.
func overtakes(seen []properties.Observation) []string {
	requested := map[model.Node]int{}
	waiting := map[model.Node]bool{}
	type entry struct{ request, index int }
	var entries []entry
	for index, observation := range seen {
		if observation.Requested {
			requested[observation.Node] = index
		}
		if observation.Entered {
			entries = append(entries, entry{requested[observation.Node], index})
		}
		waiting[observation.Node] = observation.Waits
	}
	oldest := len(seen)
	for node, index := range requested {
		if waiting[node] {
			oldest = min(oldest, index)
		}
	}
	lines := []string{fmt.Sprintf("%v requests in step %d, and still waits.", seen[oldest].Node, oldest)}
	for _, e := range entries {
		if e.request > oldest {
			lines = append(lines, fmt.Sprintf("%v overtakes it: it requests in step %d, and enters in step %d.",
				seen[e.index].Node, e.request, e.index))
		}
	}
	return lines
}
