// Package termination shows, from the steps of single nodes, that a system cannot go
// on for ever.
package termination

import (
	"iter"
	"maps"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/scc"
)

// A Node has the steps of one node that could be taken again and again, as far as the
// caller knows. M identifies a message.
type Node[M comparable] struct {
	// Locals is more than the number of any of its states, which start at 1.
	Locals  int
	Effects map[intern.ID]Effect[M]
	// Steps may include those whose effects are not listed. They are ignored.
	Steps iter.Seq[Edge]
}

// An Edge is a step that takes a node from one state to another.
type Edge struct{ From, To, Effect intern.ID }

// An Effect is what some steps do to the network.
type Effect[M comparable] struct {
	// Consumes is the zero M for steps that need no message.
	Consumes M
	Sends    []M
}

// Certain reports whether no run has endlessly many of the steps. It uses up the Effects.
//
// A step that is taken for ever returns its node to where it was, through other such
// steps, and any message that it consumes is sent by one of them. Steps that cannot meet
// those two conditions are struck out, until none is left or no more can be.
func Certain[M comparable](nodes []Node[M]) bool {
	for left := count(nodes); left > 0; left = count(nodes) {
		strikeUnsent(nodes)
		if count(nodes) < left {
			continue
		}
		for _, n := range nodes {
			n.strikeAcyclic()
		}
		if count(nodes) == left {
			return false
		}
	}
	return true
}

func count[M comparable](nodes []Node[M]) (effects int) {
	for _, n := range nodes {
		effects += len(n.Effects)
	}
	return effects
}

func strikeUnsent[M comparable](nodes []Node[M]) {
	var none M
	sent := map[M]bool{none: true}
	for _, n := range nodes {
		for _, effect := range n.Effects {
			for _, m := range effect.Sends {
				sent[m] = true
			}
		}
	}
	for _, n := range nodes {
		maps.DeleteFunc(n.Effects, func(_ intern.ID, effect Effect[M]) bool { return !sent[effect.Consumes] })
	}
}

func (n Node[M]) strikeAcyclic() {
	var steps []Edge
	edges := make([][]intern.ID, n.Locals)
	for step := range n.Steps {
		if _, listed := n.Effects[step.Effect]; listed {
			steps = append(steps, step)
			edges[step.From] = append(edges[step.From], step.To)
		}
	}
	var components scc.Finder
	successors := func(dst []intern.ID, from intern.ID) []intern.ID { return append(dst, edges[from]...) }
	components.Find(scc.Graph{Size: n.Locals, Successors: successors}, func([]intern.ID, bool) {})
	onCycle := map[intern.ID]bool{}
	for _, step := range steps {
		if components.Label[step.From] == components.Label[step.To] {
			onCycle[step.Effect] = true
		}
	}
	maps.DeleteFunc(n.Effects, func(effect intern.ID, _ Effect[M]) bool { return !onCycle[effect] })
}
