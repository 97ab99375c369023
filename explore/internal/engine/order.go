package engine

import (
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
)

// An order is what a causal network remembers about the messages in flight.
type order struct{ *system.Causality }

func (c *catalog) order(compacted *system.Causality) id {
	key := string(compacted.AppendKey(nil))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.orderOf[key] == 0 {
		c.orderOf[key] = c.orders.add(order{compacted})
	}
	return c.orderOf[key]
}

func (sp *space) blocked(state []id, e *effect) bool {
	nodes := sp.sys.Nodes()
	return e.sender != nobody && sp.orders.at(state[sp.orderSlot]).Blocked(nodes[e.sender], nodes[e.slot])
}

type orderChange struct {
	order, effect id
	down          model.Set
}

// advanceOrder brings the order of a successor up to date.
func (w *worker) advanceOrder(next []id, effectID id) {
	change := orderChange{order: next[w.orderSlot], effect: effectID}
	for slot, s := range w.sites {
		if w.details.Items[next[slot]].phase == model.Down {
			change.down.Add(s.node)
		}
	}
	known, ok := w.orderAfter[change]
	if !ok {
		e := &w.effects.Items[effectID]
		var sends []system.Message
		for _, m := range w.sent(e) {
			sends = append(sends, w.messages.at(m).Message)
		}
		advanced := w.orders.at(change.order).Clone()
		advanced.Advance(w.inputs.at(e.input).step, sends, change.down)
		advanced.Compact()
		known = w.order(advanced)
		w.orderAfter[change] = known
	}
	next[w.orderSlot] = known
}
