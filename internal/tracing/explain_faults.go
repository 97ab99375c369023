package tracing

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/model"
)

// mishaps lists the faults of the run, and the first delivery that a protocol
// which asks for fifo order should never have seen.
func mishaps(t *counterexamples.Trace) (lines []string) {
	messages, vanished, nodes := t.Messages(), vanishedIn(t), slices.Clone(t.Nodes)
	for i, step := range t.Steps {
		m, what := messages[step.Message], ""
		switch step.Event() {
		case model.Drop:
			what = fmt.Sprintf("%v's %s to %v was lost", m.From, m.Text, m.To)
		case model.Duplicate:
			what = fmt.Sprintf("%v's %s reached %v and also stayed in flight", m.From, m.Text, m.To)
			if again := slices.IndexFunc(t.Steps[i+1:], func(s counterexamples.Step) bool { return s.Message == m.ID && receives(s) }); again >= 0 {
				what += fmt.Sprintf(", to arrive again in step %d", i+2+again)
			}
		case model.FalseAlarm:
			what = fmt.Sprintf("%v suspected %v without cause", step.Node, step.Peer)
			if nodes[t.Index(step.Peer)].Is(model.Down) {
				what = fmt.Sprintf("%v suspected %v on a guess, and %[2]v was indeed down", step.Node, step.Peer)
			}
		case model.Restart:
			what = fmt.Sprintf("%v restarted, with only its durable variables", step.Node)
		case model.Leave:
			what = fmt.Sprintf("%v left%s", step.Node, neverGot(vanished[i]))
		case model.Crash:
			if what = step.Node.String() + " crashed"; nodes[t.Index(step.Node)].Is(model.Critical) {
				what += " inside the critical section"
			}
			what += neverGot(vanished[i])
		}
		if nodes[t.Index(step.Node)] = step.After; what != "" {
			lines = append(lines, fmt.Sprintf("In step %d, %s.", i+1, what))
		}
	}
	for _, node := range nodes {
		if missed := vanished[absent(node.Node)]; missed != nil {
			lines = append(lines, fmt.Sprintf("%v started outside%s.", node.Node, neverGot(missed)))
		}
	}
	return append(lines, explainDisorder(t)...)
}

// absent stands for the step that took down a node that was down from the start.
func absent(node model.Node) int { return -int(node) }

// vanishedIn returns the messages that never arrived because their receiver was
// down, by the step that took it down.
func vanishedIn(t *counterexamples.Trace) map[int][]counterexamples.Message {
	vanished, downSince, inbox := map[int][]counterexamples.Message{}, map[model.Node]int{}, map[model.Node][]counterexamples.Message{}
	gone := map[int]bool{}
	send := func(sends []counterexamples.Message) {
		for _, m := range sends {
			if since, down := downSince[m.To]; down && !m.Notice {
				vanished[since] = append(vanished[since], m)
			} else if !m.Notice {
				inbox[m.To] = append(inbox[m.To], m)
			}
		}
	}
	for _, node := range t.Nodes {
		if node.Is(model.Down) {
			downSince[node.Node] = absent(node.Node)
		}
	}
	send(t.Sends)
	for i, step := range t.Steps {
		gone[step.Message] = true
		if delete(downSince, step.Node); step.After.Is(model.Down) {
			vanished[i] = slices.DeleteFunc(inbox[step.Node], func(m counterexamples.Message) bool { return gone[m.ID] })
			downSince[step.Node], inbox[step.Node] = i, nil
		}
		send(step.Sends)
	}
	return vanished
}

func neverGot(messages []counterexamples.Message) string {
	const most = 3
	var words []string
	for _, m := range messages[:min(len(messages), most)] {
		words = append(words, fmt.Sprintf("%v's %s", m.From, m.Text))
	}
	if more := len(messages) - most; more > 0 {
		words = append(words, english.Plural(more, "other message", ""))
	}
	if words == nil {
		return ""
	}
	return ", and never got " + english.WordSeries(words, "or")
}

func explainDisorder(t *counterexamples.Trace) []string {
	if t.Needs == 0 || t.Settings.Network != model.Unordered {
		return nil
	}
	channels := map[[2]model.Node][]counterexamples.Message{}
	send := func(sends []counterexamples.Message) {
		for _, m := range sends {
			channels[[2]model.Node{m.From, m.To}] = append(channels[[2]model.Node{m.From, m.To}], m)
		}
	}
	send(t.Sends)
	for i, step := range t.Steps {
		link := [2]model.Node{step.Peer, step.Node}
		at := slices.IndexFunc(channels[link], func(m counterexamples.Message) bool { return m.ID == step.Message })
		switch kind := step.Event(); {
		case at > 0 && receives(step):
			return []string{fmt.Sprintf("In step %d, %v's %s overtook its earlier %s to %v; the protocol assumes a %v network.",
				i+1, step.Peer, channels[link][at].Text, channels[link][0].Text, step.Node, t.Needs)}
		case at >= 0 && kind != model.Duplicate:
			channels[link] = slices.Delete(channels[link], at, at+1)
		case kind == model.Restart || kind == model.Join:
			for _, from := range t.Nodes {
				delete(channels, [2]model.Node{from.Node, step.Node})
			}
		}
		send(step.Sends)
	}
	return nil
}
