package counterexamples

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/properties"
)

// explain says why the state that the trace has led to violates a property.
func (t *Trace) explain(p properties.Property, w *system.World) []string {
	switch {
	case p.Rule != nil:
		return []string{fmt.Sprintf("This breaks the rule that %s.", cmp.Or(p.Says, "is called "+p.Name))}
	case p.Name == properties.Mutex:
		return []string{names(w.In(model.Critical)) + " are in the critical section together."}
	case p.Name == properties.FIFO:
		return t.explainOvertaking(w)
	}
	return t.explainDeadlock(w)
}

func (t *Trace) explainOvertaking(w *system.World) (lines []string) {
	for node := range w.In(model.Critical).All() {
		for victim := range w.Ahead(node).All() {
			lines = append(lines, fmt.Sprintf(
				"%v overtook %v: it is inside while %v still waits, though %v's request (step %d) happened before %v's (step %d).",
				node, victim, victim, victim, t.lastRequest(victim)+1, node, t.lastRequest(node)+1))
		}
	}
	prompted := slices.ContainsFunc(t.Steps, func(s Step) bool { return s.Kind == model.Request.String() && s.Peer != 0 })
	if sys := w.System(); prompted {
		lines = append(lines, "A prompt is a word between applications, outside the protocol; -prompts=false rules those out.")
		if !sys.About().Clocked && !sys.Protocol().IsPrompter() {
			lines = append(lines, "If the protocol keeps a clock of its own, give it a Prompted method, so that a prompt carries that clock.")
		}
	}
	return lines
}

func (t *Trace) lastRequest(node model.Node) int {
	for i, step := range slices.Backward(t.Steps) {
		if step.Node == node && step.Kind == model.Request.String() {
			return i
		}
	}
	return 0
}

func (t *Trace) explainDeadlock(w *system.World) []string {
	waiting := w.In(model.Waiting)
	lines := []string{fmt.Sprintf("%s for ever: nobody is inside, no message is in flight and no timer is armed.", wait(waiting))}
	for node := range waiting.All() {
		if silent := t.unanswered(node); silent.Len() > 0 {
			lines = append(lines, fmt.Sprintf("%v waits for %s, from whom it has had no answer.", node, names(silent)))
		}
	}
	if down := w.In(model.Down); down.Len() > 0 {
		lines = append(lines, fmt.Sprintf("%s %s down.", names(down), english.PluralWord(down.Len(), "is", "are")))
	}
	return lines
}

// unanswered returns the nodes that a node's latest request wrote to, and that
// have not answered. An answer is a message that its sender sent on or after
// receiving that one, and that is not part of a request of its own. Writing back
// to a message, as when a vote is returned, opens the question again.
func (t *Trace) unanswered(node model.Node) (silent model.Set) {
	start := t.lastRequest(node)
	questions, answers := map[int]bool{}, map[int]bool{}
	var asked, informed model.Set
	for i, step := range t.Steps[start:] {
		delivers := step.Kind == model.Deliver.String() || step.Kind == model.Duplicate.String()
		if delivers && questions[step.Message] {
			informed.Add(step.Node)
		}
		answered := delivers && answers[step.Message]
		if answered {
			silent.Remove(step.Peer)
		}
		for _, m := range step.Sends {
			switch {
			case i == 0:
				questions[m.ID] = true
				asked.Add(m.To)
				silent.Add(m.To)
			case m.To == node && informed.Has(m.From) && step.Kind != model.Request.String() && !m.Notice:
				answers[m.ID] = true
			case answered && m.To == step.Peer && asked.Has(m.To):
				silent.Add(m.To)
			}
		}
	}
	return silent
}

func (t *Trace) explainCycle(starved model.Set) []string {
	first := len(t.Steps) - t.Cycle
	var served model.Set
	for _, step := range t.Steps[first:] {
		if step.After.Phase == model.Critical.String() {
			served.Add(step.Node)
		}
	}
	others := "nobody enters"
	if served.Len() > 0 {
		others = fmt.Sprintf("%s %s again and again", names(served), english.PluralWord(served.Len(), "enters", "enter"))
	}
	return []string{
		fmt.Sprintf("%s for ever while %s: from step %d on, the run can repeat without end.", wait(starved), others, first+1),
		"The repetition is fair: it puts off no message, timer or exit for ever.",
	}
}

func wait(nodes model.Set) string {
	return names(nodes) + " " + english.PluralWord(nodes.Len(), "waits", "wait")
}

func names(nodes model.Set) string {
	var all []string
	for node := range nodes.All() {
		all = append(all, node.String())
	}
	return english.WordSeries(all, "and")
}
