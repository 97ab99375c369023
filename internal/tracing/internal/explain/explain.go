// Package explain says in sentences why a run is wrong. It cannot know what a message
// means, so it states only what the steps show.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A story is a trace, with what each step did and how the nodes end. It names steps by their indexes.
type story struct {
	*counterexamples.Trace
	effects []counterexamples.Effect
	final   []counterexamples.NodeState
}

func storyOf(t *counterexamples.Trace) story { return story{t, t.Effects(), t.Final()} }

// Violation explains why w, to which the trace has led, violates a property.
func Violation(t *counterexamples.Trace, p properties.Property, w *system.World) (lines []string) {
	s := storyOf(t)
	switch {
	case t.Find != "" && len(t.Steps) == 0:
		lines = []string{"The expression is true at the start."}
	case t.Find != "":
		lines = append([]string{fmt.Sprintf("Step %d makes the expression true.", len(t.Steps))}, s.lastChanges()...)
	case p.Rule != nil:
		lines = slices.Concat([]string{breaks(p)}, s.lastChanges(), s.timers(s.lastToAct()))
	case p.Observes.Has(properties.Holders):
		lines = append([]string{s.crowd(w.Inside(), w.Shared())}, s.timers(w.Inside())...)
	case p.Observes.Has(properties.History):
		why := properties.Linearize(w)
		lines = []string{fmt.Sprintf("The history of calls is not linearizable: %v. (Client i is Pi.)", why)}
	case p.Observes.Has(properties.Causality):
		lines = s.overtaking(w)
	default:
		return s.deadlock(w.In(model.Waiting))
	}
	return append(lines, s.faults(model.Set{})...)
}

func breaks(rule properties.Property) string {
	return fmt.Sprintf("This breaks the rule that %s.", cmp.Or(rule.Says, "is called "+rule.Name))
}

// Cycle explains a trace in whose cycle some nodes starve.
func Cycle(t *counterexamples.Trace, sys *system.System, starved model.Set) []string {
	s, first := storyOf(t), len(t.Steps)-t.Cycle
	var served model.Set
	for _, step := range t.Steps[first:] {
		if step.After.Is(model.Critical) || step.SteppedDown {
			served.Add(step.Node)
		}
	}
	others := "nobody enters"
	if served.Len() > 0 {
		others = names(served, "and") + " " + english.PluralWord(served.Len(), "enters", "enter") + " again and again"
	}
	lines := []string{
		fmt.Sprintf("%s for ever while %s: from step %d on, the run can repeat without end.",
			wait(starved), others, first+1),
		"The repetition is fair: it puts off no message, timer or exit for ever.",
	}
	if sys.Renumbers() {
		lines = append(lines, "Timestamps may grow from one lap to the next, but they compare in the same way.")
	}
	if t.Timed {
		lines = append(lines, "The times are those of the first lap.")
	}
	for node := range starved.All() {
		lines = append(lines, s.ownWords(node)...)
	}
	return append(lines, s.faults(s.everyone())...)
}

// lastChanges shows what changed as a rule was broken.
func (s story) lastChanges() (lines []string) {
	if len(s.Steps) == 0 {
		return nil
	}
	last := s.effects[len(s.Steps)-1]
	for _, v := range last.Changes {
		lines = append(lines, fmt.Sprintf("In step %d, %v's %s goes from %s to %s.",
			len(s.Steps), last.Before.Node, v.Name, v.Was, v.Value))
	}
	return lines
}

func (s story) crowd(inside, shared model.Set) string {
	var entries []string
	for node := range inside.All() {
		entry := s.next(s.lastRequest(node)-1, func(step counterexamples.Step) bool {
			return step.Node == node && (step.After.Is(model.Critical) || step.SteppedDown)
		})
		entries = append(entries, fmt.Sprintf("%v since step %d", node, entry+1))
	}
	though := ""
	if s.Permits > 1 {
		though = fmt.Sprintf(", though there are only %d permits", s.Permits)
	} else if exclusive := inside.Minus(shared); exclusive != inside {
		though = fmt.Sprintf(", though %s asked to be alone", names(exclusive, "and"))
	}
	return fmt.Sprintf("%s are in the critical section together%s: %s.",
		names(inside, "and"), though, english.WordSeries(entries, "and"))
}

func (s story) everyone() (all model.Set) {
	for _, node := range s.Nodes {
		all.Add(node.Node)
	}
	return all
}

func (s story) lastToAct() model.Set {
	if len(s.Steps) == 0 {
		return model.Set{}
	}
	return model.SetOf(s.Steps[len(s.Steps)-1].Node)
}

func (s story) lastRequest(node model.Node) int {
	for i, step := range slices.Backward(s.Steps) {
		if step.Node == node && step.Event() == model.Request {
			return i
		}
	}
	return 0
}

// next returns the first step after step i that is wanted, or else the number of steps.
func (s story) next(i int, wanted func(counterexamples.Step) bool) int {
	i++
	for i < len(s.Steps) && !wanted(s.Steps[i]) {
		i++
	}
	return i
}

// before returns a node as it was before step i.
func (s story) before(i int, node model.Node) counterexamples.NodeState {
	for _, step := range slices.Backward(s.Steps[:i]) {
		if step.Node == node {
			return step.After
		}
	}
	return s.Nodes[s.Index(node)]
}

func wait(nodes model.Set) string {
	return names(nodes, "and") + " " + english.PluralWord(nodes.Len(), "waits", "wait")
}

func names(nodes model.Set, conjunction string) string {
	var all []string
	for node := range nodes.All() {
		all = append(all, node.String())
	}
	return english.WordSeries(all, conjunction)
}

// stepNumbers names steps by their indexes: "steps 2 and 5".
func stepNumbers(indexes []int) string {
	numbers := make([]string, len(indexes))
	for i, index := range indexes {
		numbers[i] = strconv.Itoa(index + 1)
	}
	return english.PluralWord(len(numbers), "step", "") + " " + english.WordSeries(numbers, "and")
}

// receives reports whether the step hands its node a message or a notice.
func receives(s counterexamples.Step) bool { return s.Message != 0 && s.Event() != model.Drop }
