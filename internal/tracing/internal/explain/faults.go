package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/model"
)

// faults has a sentence for each. Only of the suspects does it say what they never got by being down.
func (s story) faults(suspects model.Set) (lines []string) {
	missed := s.missed(suspects)
	for i := range s.Steps {
		if what := s.fault(i, missed[i]); what != "" {
			lines = append(lines, fmt.Sprintf("In step %d, %s.", i+1, what))
		}
	}
	for _, node := range s.Nodes {
		if lost := missed[fromTheStart(node.Node)]; node.Is(model.Down) && (lost != nil || s.neverCame(node.Node)) {
			lines = append(lines, fmt.Sprintf("%v started outside%s.", node.Node, neverGot(lost)))
		}
	}
	return append(lines, s.disorder()...)
}

func (s story) neverCame(node model.Node) bool {
	return s.final[s.Index(node)].Is(model.Down) && slices.ContainsFunc(s.effects, func(e counterexamples.Effect) bool {
		return slices.ContainsFunc(e.Vanished, func(m counterexamples.Message) bool {
			return m.To == node && !m.Notice
		})
	})
}

// fault words step i, if it is one.
func (s story) fault(i int, missed []counterexamples.Message) string {
	step, m := s.Steps[i], s.effects[i].Taken
	switch step.Event() {
	case model.Drop:
		return fmt.Sprintf("%v's %s to %v was lost", m.From, m.Text, m.To)
	case model.Duplicate:
		what := fmt.Sprintf("%v's %s reached %v and also stayed in flight", m.From, m.Text, m.To)
		again := s.next(i, func(later counterexamples.Step) bool { return later.Message == m.ID && receives(later) })
		if again < len(s.Steps) {
			what += fmt.Sprintf(", to arrive again in step %d", again+1)
		}
		return what
	case model.FalseAlarm:
		if s.before(i, step.Peer).Is(model.Down) {
			return fmt.Sprintf("%v suspected %v on a guess, and %[2]v was indeed down", step.Node, step.Peer)
		}
		return fmt.Sprintf("%v suspected %v without cause", step.Node, step.Peer)
	case model.Restart:
		return fmt.Sprintf("%v restarted, with only its durable variables", step.Node)
	case model.Leave:
		return fmt.Sprintf("%v left%s", step.Node, neverGot(missed))
	case model.Crash:
		return s.crash(i, missed)
	case model.Cancel:
		return fmt.Sprintf("%v's application withdrew its request", step.Node)
	case model.Partition:
		return s.partition(i)
	}
	return ""
}

func (s story) crash(i int, missed []counterexamples.Message) string {
	const longestVariable = 40
	before := s.effects[i].Before
	what := before.Node.String() + " crashed"
	if before.Is(model.Critical) {
		return what + " inside the critical section"
	}
	var lost []string
	for _, v := range before.Vars {
		kept := slices.Contains(s.Steps[i].After.Vars, v)
		if text := v.Name + "=" + v.Value; !v.Zero && !kept && len(text) <= longestVariable {
			lost = append(lost, text)
		}
	}
	if lost != nil {
		what += " with " + strings.Join(lost, " ")
	}
	return what + neverGot(missed)
}

func (s story) partition(i int) string {
	node := s.Steps[i].Node
	what := fmt.Sprintf("%v was cut off from the others", node)
	healing := s.next(i, func(later counterexamples.Step) bool { return later.Node == node && !later.After.Cut })
	if healing < len(s.Steps) {
		what += fmt.Sprintf(" until step %d", healing+1)
	}
	var lost []string
	for _, effect := range s.effects[i:healing] {
		for _, m := range effect.Vanished {
			if !m.Notice && (m.From == node || m.To == node) {
				lost = append(lost, fmt.Sprintf("%v's %s to %v", m.From, m.Text, m.To))
			}
		}
	}
	if lost != nil {
		what += ", which lost " + prose.FirstFew(lost, "other message", "and")
	}
	return what
}

// fromTheStart stands for the step that took down a node that never was up.
func fromTheStart(node model.Node) int { return -int(node) }

// missed returns the messages that the given nodes never got by being down, by the step that took
// them down. It leaves out those that went to several nodes alike, as a token or a grant never does.
func (s story) missed(nodes model.Set) map[int][]counterexamples.Message {
	broadcast := map[int]bool{}
	missed, downSince := map[int][]counterexamples.Message{}, map[model.Node]int{}
	for _, node := range s.Nodes {
		if node.Is(model.Down) {
			downSince[node.Node] = fromTheStart(node.Node)
		}
	}
	for i, step := range s.Steps {
		for j := 1; j < len(step.Sends); j++ {
			if a, b := step.Sends[j-1], step.Sends[j]; a.Text == b.Text {
				broadcast[a.ID], broadcast[b.ID] = true, true
			}
		}
		delete(downSince, step.Node)
		if step.After.Is(model.Down) {
			downSince[step.Node] = i
		}
		for _, m := range s.effects[i].Vanished {
			if since, down := downSince[m.To]; down && nodes.Has(m.To) && !m.Notice && !broadcast[m.ID] {
				missed[since] = append(missed[since], m)
			}
		}
	}
	return missed
}

func neverGot(messages []counterexamples.Message) string {
	var names []string
	for _, m := range messages {
		names = append(names, fmt.Sprintf("%v's %s", m.From, m.Text))
	}
	if names == nil {
		return ""
	}
	return ", and never got " + prose.FirstFew(names, "other message", "or")
}

// disorder finds the first delivery that a protocol which asks for order should never have seen.
func (s story) disorder() []string {
	if s.Needs == 0 || s.Settings.Network != model.Unordered {
		return nil
	}
	channels := map[[2]model.Node][]counterexamples.Message{}
	send := func(sends []counterexamples.Message) {
		for _, m := range sends {
			channels[[2]model.Node{m.From, m.To}] = append(channels[[2]model.Node{m.From, m.To}], m)
		}
	}
	remove := func(gone counterexamples.Message) {
		link := [2]model.Node{gone.From, gone.To}
		channels[link] = slices.DeleteFunc(channels[link], func(m counterexamples.Message) bool { return m == gone })
	}
	send(s.Sends)
	for i, step := range s.Steps {
		link := [2]model.Node{step.Peer, step.Node}
		at := slices.IndexFunc(channels[link], func(m counterexamples.Message) bool { return m.ID == step.Message })
		if at > 0 && receives(step) {
			return []string{fmt.Sprintf(
				"In step %d, %v's %s overtook its earlier %s to %v; the protocol assumes a %v network.",
				i+1, step.Peer, channels[link][at].Text, channels[link][0].Text, step.Node, s.Needs)}
		}
		send(step.Sends)
		if step.Event() != model.Duplicate {
			remove(s.effects[i].Taken)
		}
		for _, m := range s.effects[i].Vanished {
			remove(m)
		}
	}
	return nil
}
