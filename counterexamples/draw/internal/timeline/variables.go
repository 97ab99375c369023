package timeline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/model"
)

// A choice names the variables to write beside the lanes, in that order.
type choice []string

// choose takes a name in any letter case, and queue for voter.queue.
func choose(t *counterexamples.Trace, names []string) (chosen choice, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	known := map[string]bool{}
	note := func(node counterexamples.NodeState) {
		for _, v := range variablesOf(node) {
			known[v.Name] = true
		}
	}
	for _, node := range t.Nodes {
		note(node)
	}
	for _, step := range t.Steps {
		note(step.After)
	}
	all := slices.Sorted(maps.Keys(known))
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(all), func(v string) bool {
			return !strings.HasSuffix(strings.ToLower("."+v), strings.ToLower("."+name))
		})
		if len(matches) == 0 {
			return nil, suggest.Unknown("variable", name, all)
		}
		for _, match := range matches {
			if !slices.Contains(chosen, match) {
				chosen = append(chosen, match)
			}
		}
	}
	return chosen, nil
}

// variablesOf adds the clock and the timers, which the checker keeps, unless the protocol has its own of those names.
func variablesOf(node counterexamples.NodeState) []counterexamples.Variable {
	all := slices.Clone(node.Vars)
	for _, kept := range []counterexamples.Variable{
		{Name: "clock", Value: strconv.Itoa(node.Clock), Zero: node.Clock == 0},
		{Name: "timers", Value: fmt.Sprint(node.Timers), Zero: len(node.Timers) == 0},
	} {
		if !slices.ContainsFunc(node.Vars, func(v counterexamples.Variable) bool { return v.Name == kept.Name }) {
			all = append(all, kept)
		}
	}
	return all
}

func (c choice) atStart(node counterexamples.NodeState) []string {
	return c.write(node, func(v counterexamples.Variable) bool { return !v.Zero })
}

func (c choice) changed(before, after counterexamples.NodeState) []string {
	if c == nil || after.Is(model.Down) {
		return nil
	}
	was := variablesOf(before)
	return c.write(after, func(v counterexamples.Variable) bool { return !slices.Contains(was, v) })
}

func (c choice) write(node counterexamples.NodeState, wanted func(counterexamples.Variable) bool) (texts []string) {
	variables := variablesOf(node)
	for _, name := range c {
		for _, v := range variables {
			if v.Name == name && wanted(v) {
				texts = append(texts, printable.Line(v.Name+"="+v.Value))
			}
		}
	}
	return texts
}
