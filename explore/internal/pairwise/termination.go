package pairwise

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/termination"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A formName tells apart the forms of all nodes.
type formName struct {
	sender model.Node
	form   id
}

// comesToRest reports whether every run in which a node waits for ever is finite. It
// then ends in a deadlock, so there is no other way to starve.
//
// Such a run has finitely many faults. It has finitely many requests too: either they are
// bounded, or no node overtakes an earlier ticket. Then a node that keeps requesting gets
// to a later ticket than the one that waits, and is stuck with it, unless it can give up.
func (p *Prover) comesToRest() bool {
	var all []termination.Node[formName]
	for _, n := range p.nodes {
		effects := map[id]termination.Effect[formName]{}
		for i, e := range n.effects {
			if e.gaveUp && p.sys.Unbounded() && p.omitted != guardGivingUp {
				return false
			}
			kind := n.inputs[e.input].step.Kind
			if kind != model.Request && kind != model.Exit && !system.IsFault(kind) {
				effects[id(i)] = n.traffic(e)
			}
		}
		all = append(all, termination.Node[formName]{Locals: len(n.locals) + 1, Effects: effects, Steps: n.allSteps})
	}
	return termination.Certain(all)
}

func (n *node) traffic(e effect) (t termination.Effect[formName]) {
	in := &n.inputs[e.input]
	t.Consumes = formName{in.step.Peer, in.form}
	for _, sent := range e.sends {
		t.Sends = append(t.Sends, formName{n.name, sent.form})
	}
	return t
}

func (n *node) allSteps(yield func(termination.Edge) bool) {
	for from := range n.locals {
		for _, e := range n.locals[from].edges {
			if !yield(termination.Edge{From: id(from) + 1, To: e.to + 1, Effect: e.effect}) {
				return
			}
		}
	}
}
