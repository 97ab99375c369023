package tracing

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// explain says why the state that the trace has led to violates a property. It
// cannot know what a message means, so it states only what the steps show.
func explain(t *counterexamples.Trace, p properties.Property, w *system.World) (lines []string) {
	switch {
	case t.Find != "" && len(t.Steps) == 0:
		lines = []string{"The expression is true at the start."}
	case t.Find != "":
		lines = append([]string{fmt.Sprintf("Step %d makes the expression true.", len(t.Steps))}, explainLastStep(t)...)
	case p.Rule != nil:
		lines = []string{fmt.Sprintf("This breaks the rule that %s.", cmp.Or(p.Says, "is called "+p.Name))}
		lines = append(lines, explainLastStep(t)...)
	case p.Name == properties.Mutex:
		lines = explainCrowd(t, w.In(model.Critical))
	case p.Name == properties.Linearizable:
		lines = []string{fmt.Sprintf("The history of calls is not linearizable: %v. (Client i is Pi.)", properties.Linearize(w))}
	case p.Name == properties.FIFO:
		lines = explainOvertaking(t, w)
	default:
		lines = explainDeadlock(t, w.In(model.Waiting))
	}
	return append(lines, mishaps(t)...)
}

// explainLastStep shows what changed as a rule was broken.
func explainLastStep(t *counterexamples.Trace) (lines []string) {
	if len(t.Steps) == 0 {
		return nil
	}
	earlier, last := counterexamples.Trace{Settings: t.Settings, Nodes: t.Nodes, Steps: t.Steps[:len(t.Steps)-1]}, t.Steps[len(t.Steps)-1]
	for _, v := range last.After.Changes(earlier.Final()[t.Index(last.Node)]) {
		lines = append(lines, fmt.Sprintf("In step %d, %v's %s goes from %s to %s.", len(t.Steps), last.Node, v.Name, v.Was, v.Value))
	}
	return lines
}

func explainCrowd(t *counterexamples.Trace, inside model.Set) []string {
	var entries []string
	for node := range inside.All() {
		request := lastRequest(t, node)
		entry := request + slices.IndexFunc(t.Steps[request:], func(s counterexamples.Step) bool { return s.Node == node && s.After.Is(model.Critical) })
		entries = append(entries, fmt.Sprintf("%v since step %d", node, entry+1))
	}
	return []string{fmt.Sprintf("%s are in the critical section together: %s.", names(inside, "and"), english.WordSeries(entries, "and"))}
}

func explainOvertaking(t *counterexamples.Trace, w *system.World) (lines []string) {
	for node := range w.In(model.Critical).All() {
		for victim := range w.Ahead(node).All() {
			earlier, later := lastRequest(t, victim), lastRequest(t, node)
			lines = append(lines, fmt.Sprintf(
				"%v overtook %v: it is inside while %v still waits, though %v's request (step %d) happened before %v's (step %d).",
				node, victim, victim, victim, earlier+1, node, later+1))
			if between := chain(t, earlier, later); len(between) > 0 {
				lines = append(lines, fmt.Sprintf("The one leads to the other by way of %s.", stepNumbers(between)))
			}
		}
	}
	if sys := w.System(); slices.ContainsFunc(t.Steps, prompted) {
		lines = append(lines, "A prompt is a word between applications, outside the protocol; -prompts=false rules those out.")
		if vars, _ := sys.Protocol().Types(); !sys.About().Clocked && !sys.Protocol().IsPrompter() && mayCount(vars, nil) {
			lines = append(lines, "If the protocol keeps a clock of its own, give it a Prompted method, so that a prompt carries that clock.")
		}
	}
	return lines
}

// mayCount reports whether a type, met inside those given, has room for a clock: a
// number that is neither a node nor, to judge by its String method, one of a few names.
func mayCount(t reflect.Type, inside []reflect.Type) bool {
	if slices.Contains(inside, t) || t == reflect.TypeFor[model.Set]() {
		return false
	}
	switch inside = append(inside, t); t.Kind() {
	case reflect.Struct:
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return mayCount(f.Type, inside) })
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Pointer:
		return mayCount(t.Elem(), inside)
	case reflect.Bool, reflect.String:
		return false
	}
	return t.Kind() == reflect.Interface || !t.Implements(reflect.TypeFor[fmt.Stringer]())
}

// chain returns the steps that carry word of one step to a later one, which it
// happened before.
func chain(t *counterexamples.Trace, first, last int) (between []int) {
	// The step in which a node got word, the same for a message's sender, and each such step's source.
	heard, carried, source := map[model.Node]int{t.Steps[first].Node: first}, map[int]int{}, map[int]int{}
	for i := first; i <= last; i++ {
		step := t.Steps[i]
		from, told := carried[step.Message]
		if told = told && receives(step); prompted(step) {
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
	for i := heard[t.Steps[last].Node]; i > first; i = source[i] {
		if i != last {
			between = append(between, i)
		}
	}
	slices.Reverse(between)
	return between
}

func lastRequest(t *counterexamples.Trace, node model.Node) int {
	for i, step := range slices.Backward(t.Steps) {
		if step.Node == node && step.Event() == model.Request {
			return i
		}
	}
	return 0
}

func explainCycle(t *counterexamples.Trace, sys *system.System, starved model.Set) []string {
	first := len(t.Steps) - t.Cycle
	var served model.Set
	for _, step := range t.Steps[first:] {
		if step.After.Is(model.Critical) {
			served.Add(step.Node)
		}
	}
	others := "nobody enters"
	if served.Len() > 0 {
		others = fmt.Sprintf("%s %s again and again", names(served, "and"), english.PluralWord(served.Len(), "enters", "enter"))
	}
	lines := []string{
		fmt.Sprintf("%s for ever while %s: from step %d on, the run can repeat without end.", wait(starved), others, first+1),
		"The repetition is fair: it puts off no message, timer or exit for ever.",
	}
	if sys.Renumbers() {
		lines = append(lines, "Timestamps may grow from one lap to the next, but they compare in the same way.")
	}
	return append(lines, mishaps(t)...)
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

func prompted(s counterexamples.Step) bool { return s.Peer != 0 && s.Event() == model.Request }
