package counterexamples

import (
	"maps"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A network follows the nodes and messages of a trace from step to step.
type network struct {
	trace    *Trace
	nodes    []NodeState
	links    system.Links
	inFlight map[link]map[int]Message // by ID
}

type link struct{ from, to model.Node }

// newNetwork has the nodes as they start, and no message yet.
func newNetwork(t *Trace) *network {
	n := &network{trace: t, nodes: slices.Clone(t.Nodes), inFlight: map[link]map[int]Message{}}
	for _, node := range t.Nodes {
		if node.Is(model.Down) {
			n.links.Down.Add(node.Node)
		}
		if node.Cut {
			n.links.Cut.Add(node.Node)
		}
	}
	return n
}

// take returns the messages that vanish in the step, oldest first.
func (n *network) take(step Step) (vanished []Message) {
	if step.Event() != model.Duplicate {
		delete(n.inFlight[link{step.Peer, step.Node}], step.Message)
	}
	if step.Failed {
		return nil
	}
	n.nodes[n.trace.Index(step.Node)] = step.After
	links, loses := n.links.After(step.Node, step.Event())
	n.links = links
	if loses {
		for _, peer := range n.nodes {
			vanished = append(vanished, n.purge(link{peer.Node, step.Node})...)
			vanished = append(vanished, n.purge(link{step.Node, peer.Node})...)
		}
		slices.SortFunc(vanished, func(a, b Message) int { return a.ID - b.ID })
	}
	return append(vanished, n.send(step.Sends)...)
}

// purge takes out the messages that a link can no longer hold.
func (n *network) purge(l link) (vanished []Message) {
	if n.links.Holds(l.from, l.to, false) {
		return nil
	}
	messages := n.inFlight[l]
	delete(n.inFlight, l)
	return n.send(slices.Collect(maps.Values(messages)))
}

func (n *network) send(messages []Message) (vanished []Message) {
	for _, m := range messages {
		if !n.links.Holds(m.From, m.To, m.Notice) {
			vanished = append(vanished, m)
			continue
		}
		l := link{m.From, m.To}
		if n.inFlight[l] == nil {
			n.inFlight[l] = map[int]Message{}
		}
		n.inFlight[l][m.ID] = m
	}
	return vanished
}
