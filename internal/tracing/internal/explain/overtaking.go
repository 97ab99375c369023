package explain

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

func (s story) overtaking(w *system.World) (lines []string) {
	for node := range w.Inside().All() {
		for victim := range w.Ahead(node).All() {
			earlier, later := s.lastRequest(victim), s.lastRequest(node)
			lines = append(lines, fmt.Sprintf("%v overtook %v: it is inside while %[2]v still waits, "+
				"though %[2]v's request (step %d) happened before %[1]v's (step %[4]d).",
				node, victim, earlier+1, later+1))
			if between := s.chain(earlier, later); len(between) > 0 {
				lines = append(lines, fmt.Sprintf("The one leads to the other by way of %s.", stepNumbers(between)))
			}
		}
	}
	if !slices.ContainsFunc(s.Steps, counterexamples.Step.IsPrompted) {
		return lines
	}
	lines = append(lines,
		"A prompt is a word between applications, outside the protocol; -prompts=false rules those out.")
	p := w.System().Protocol()
	if vars, _ := p.Types(); !p.About().Clocked && !p.IsPrompter() && mayCount(vars, nil) {
		lines = append(lines,
			"If the protocol keeps a clock of its own, give it a Prompted method, so that a prompt carries that clock.")
	}
	return lines
}

// mayCount reports whether a type, met inside those given, has room for a clock: a
// number that is neither a node nor, to judge by its String method, one of a few names.
func mayCount(t reflect.Type, inside []reflect.Type) bool {
	if slices.Contains(inside, t) || t == reflect.TypeFor[model.Set]() {
		return false
	}
	inside = append(inside, t)
	switch t.Kind() {
	case reflect.Struct:
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
			return mayCount(f.Type, inside)
		})
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Pointer:
		return mayCount(t.Elem(), inside)
	case reflect.Bool, reflect.String:
		return false
	}
	return t.Kind() == reflect.Interface || !t.Implements(reflect.TypeFor[fmt.Stringer]())
}

// chain returns the steps that carry word of one step to a later one, which it
// happened before.
func (s story) chain(first, last int) (between []int) {
	heard := map[model.Node]int{s.Steps[first].Node: first} // the step in which a node got word
	carried := map[int]int{}                                // the same for the sender of a message
	source := map[int]int{}                                 // for each such step, the one that it got word from
	for i := first; i <= last; i++ {
		step := s.Steps[i]
		from, told := carried[step.Message]
		told = told && receives(step)
		if step.IsPrompted() {
			from, told = heard[step.Peer]
		}
		if _, knew := heard[step.Node]; told && !knew {
			heard[step.Node], source[i] = i, from
		}
		for _, m := range step.Sends {
			if from, knows := heard[m.From]; knows {
				carried[m.ID] = from
			}
		}
	}
	for i := heard[s.Steps[last].Node]; i > first; i = source[i] {
		if i != last {
			between = append(between, i)
		}
	}
	slices.Reverse(between)
	return between
}
