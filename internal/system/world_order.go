package system

import "github.com/dmxcheck/dmxcheck/model"

// Ahead returns the other nodes that still wait on a request that happened before
// the present request of n.
func (w *World) Ahead(n model.Node) model.Set {
	if phase := w.Local(n).Phase; phase != model.Waiting && !w.Inside().Has(n) {
		return model.Set{}
	}
	return w.requestsIn(w.requested[w.sys.Index(n)]).Minus(model.SetOf(n))
}

// Heard returns the waiting nodes whose requests are in the causal past of n.
func (w *World) Heard(n model.Node) model.Set { return w.requestsIn(w.causality.nodes[w.sys.Index(n)]) }

// Carried returns the waiting nodes whose requests happened before a message.
func (w *World) Carried(from, to model.Node, index int) model.Set {
	return w.requestsIn(w.causality.channels[w.sys.channel(from, to)][index].past)
}

func (w *World) requestsIn(p past) (known model.Set) {
	for node := range w.phases[model.Waiting].All() {
		if i := w.sys.Index(node); p[i] >= w.requested[i][i] {
			known.Add(node)
		}
	}
	return known
}
