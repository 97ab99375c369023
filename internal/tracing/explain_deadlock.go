package tracing

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/model"
)

func explainDeadlock(t *counterexamples.Trace, waiting model.Set) []string {
	lines := []string{fmt.Sprintf("%s for ever: nobody is inside, no message is in flight and no timer is armed.", wait(waiting))}
	silent := map[model.Node]model.Set{}
	for node := range waiting.All() {
		open := unanswered(t, node)
		silent[node] = model.SetOf(slices.Collect(maps.Keys(open))...)
		for rest := silent[node]; rest.Len() > 0; {
			// One line for those who were asked the same, with the same result.
			var alike model.Set
			var arrivals []int
			first := open[lowest(rest)]
			for peer := range rest.All() {
				if q := open[peer]; q.Text == first.Text && q.arrived == first.arrived {
					alike.Add(peer)
					arrivals = append(arrivals, q.arrival)
				}
			}
			lines = append(lines, fmt.Sprintf("%v has no answer from %s to its %s, which %s.",
				node, names(alike, "or"), first.Text, fate(first.arrived, arrivals)))
			rest = rest.Minus(alike)
		}
	}
	if circle := circleIn(silent); circle != nil {
		lines = append(lines, fmt.Sprintf("That makes a circle, each with no answer from the next: %s.", strings.Join(circle, " -> ")))
	}
	return lines
}

func fate(arrived bool, arrivals []int) string {
	const mostNamed = 4
	switch {
	case !arrived:
		return "never arrived"
	case len(arrivals) > mostNamed:
		return "reached them all"
	}
	return "arrived in " + stepNumbers(arrivals)
}

// A question is a message that a waiting node sent, and the step that delivered it.
type question struct {
	counterexamples.Message
	arrived bool
	arrival int
}

// unanswered returns, by receiver, the messages of a node's latest request that
// have had no answer. An answer is anything that came back and was sent on or after
// their arrival, unless it announces its sender's own request. Writing back to an
// answer, as when a vote is returned, asks again.
func unanswered(t *counterexamples.Trace, node model.Node) map[model.Node]question {
	start := lastRequest(t, node)
	open, answers := map[model.Node]question{}, map[int]bool{}
	for i := start; i < len(t.Steps); i++ {
		step := t.Steps[i]
		if q := open[step.Node]; receives(step) && step.Message == q.ID && !q.arrived {
			open[step.Node] = question{q.Message, true, i}
		}
		answered := receives(step) && answers[step.Message]
		if answered {
			delete(open, step.Peer)
		}
		for _, m := range step.Sends {
			switch {
			case m.Notice:
			case i == start || answered && m.To == step.Peer:
				open[m.To] = question{Message: m}
			case m.To == node && open[m.From].arrived && !announces(step, m):
				answers[m.ID] = true
			}
		}
	}
	return open
}

// announces reports whether a message is all that a request step has to say to its receiver.
func announces(step counterexamples.Step, m counterexamples.Message) bool {
	return step.Event() == model.Request && !slices.ContainsFunc(step.Sends, func(o counterexamples.Message) bool { return o.To == m.To && o.Text != m.Text })
}

// circleIn returns the names along a cycle, the first one twice, or nil. It passes
// only through nodes that lack one answer: of several, a node may not need all.
func circleIn(silent map[model.Node]model.Set) (circle []string) {
	for _, start := range slices.Sorted(maps.Keys(silent)) {
		circle = []string{start.String()}
		for node := start; silent[node].Len() == 1 && len(circle) <= len(silent); {
			node = lowest(silent[node])
			if circle = append(circle, node.String()); node == start {
				return circle
			}
		}
	}
	return nil
}

func lowest(nodes model.Set) model.Node { return slices.Collect(nodes.All())[0] }
