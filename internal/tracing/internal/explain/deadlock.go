package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/model"
)

func (s story) deadlock(waiting model.Set) []string {
	lines := []string{wait(waiting) + " for ever: nobody is inside, no message is in flight and no timer is armed."}
	silent := map[model.Node]model.Set{}
	// That a node is down explains enough if all who wait have asked it in vain.
	// What else it missed is then beside the point.
	askedByAll := s.everyone()
	for node := range waiting.All() {
		open := s.unanswered(node)
		silent[node] = model.SetOf(slices.Collect(maps.Keys(open))...)
		askedByAll = askedByAll.Intersect(silent[node])
		if own := s.ownWords(node); own != nil {
			lines = append(lines, own...)
		} else {
			lines = append(lines, silences(node, open)...)
		}
	}
	if circle := circleIn(silent); circle != nil {
		path := strings.Join(circle, " -> ")
		lines = append(lines, "That makes a circle, each with no answer from the next: "+path+".")
	}
	return slices.Concat(lines, s.timers(waiting), s.faults(s.everyone().Minus(askedByAll)))
}

// ownWords is what the protocol says that a node waits for, if anything.
func (s story) ownWords(node model.Node) []string {
	words := s.final[s.Index(node)].Waits
	if words == "" {
		return nil
	}
	return []string{fmt.Sprintf("%v %s.", node, strings.TrimSuffix(words, "."))}
}

// silences has one line for those peers who were asked the same, with the same result.
func silences(node model.Node, open map[model.Node]question) (lines []string) {
	peers := model.SetOf(slices.Collect(maps.Keys(open))...)
	for peers.Len() > 0 {
		var alike model.Set
		var arrivals []int
		first := open[lowest(peers)]
		for peer := range peers.All() {
			if q := open[peer]; q.Text == first.Text && q.arrived == first.arrived {
				alike.Add(peer)
				arrivals = append(arrivals, q.arrival)
			}
		}
		lines = append(lines, fmt.Sprintf("%v has no answer from %s to its %s, which %s.",
			node, names(alike, "or"), first.Text, fate(first.arrived, arrivals)))
		peers = peers.Minus(alike)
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

// unanswered returns, by receiver, the questions of a node's latest request that have had no
// answer. A question is the first message that the request step sent to a node, unless that
// step also handled messages to itself and this one is unlike those: it may be a vote for
// another. An answer is anything that came back and was sent on or after the question's
// arrival, unless it announces its sender's own request.
func (s story) unanswered(node model.Node) map[model.Node]question {
	start := s.lastRequest(node)
	request := s.Steps[start]
	open, answers := map[model.Node]question{}, map[int]bool{}
	for _, m := range slices.Backward(request.Sends) {
		if len(request.ToSelf) == 0 || m.Text == request.Sends[0].Text {
			open[m.To] = question{Message: m}
		}
	}
	for i := start; i < len(s.Steps); i++ {
		step := s.Steps[i]
		if q := open[step.Node]; step.Message == q.ID && !q.arrived && receives(step) {
			open[step.Node] = question{q.Message, true, i}
		}
		if answers[step.Message] && receives(step) {
			delete(open, step.Peer)
		}
		for _, m := range step.Sends {
			if m.To == node && !m.Notice && open[m.From].arrived && !announces(step, m) {
				answers[m.ID] = true
			}
		}
	}
	return open
}

// announces reports whether a message is all that a request step has to say to its receiver.
func announces(step counterexamples.Step, m counterexamples.Message) bool {
	more := func(other counterexamples.Message) bool { return other.To == m.To && other.Text != m.Text }
	return step.Event() == model.Request && !slices.ContainsFunc(step.Sends, more)
}

// circleIn returns the names along a cycle, the first one twice, or nil. It passes
// only through nodes that lack one answer: of several, a node may not need all.
func circleIn(silent map[model.Node]model.Set) (circle []string) {
	for _, start := range slices.Sorted(maps.Keys(silent)) {
		circle = []string{start.String()}
		for node := start; silent[node].Len() == 1 && len(circle) <= len(silent); {
			node = lowest(silent[node])
			circle = append(circle, node.String())
			if node == start {
				return circle
			}
		}
	}
	return nil
}

func lowest(nodes model.Set) model.Node { return slices.Collect(nodes.All())[0] }
