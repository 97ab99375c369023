package engine

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// An order is what a causal network remembers about the messages in flight.
type order struct{ *system.Causality }

func (c *catalog) order(compacted *system.Causality) id {
	key := string(compacted.AppendKey(nil))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.orderOf[key] == 0 {
		c.orderOf[key] = c.orders.Add(order{compacted})
	}
	return c.orderOf[key]
}

func (sp *space) blocked(state []id, e *effect) bool {
	nodes := sp.sys.Nodes()
	return e.sender != nobody && sp.orders.At(state[sp.orderSlot]).Blocked(nodes[e.sender], nodes[e.slot])
}

// advanceOrder brings the order of a successor up to date.
func (w *worker) advanceOrder(next []id, e *effect) {
	var down model.Set
	if w.faultSlot != 0 {
		for slot, s := range w.sites {
			if w.details.Items[next[slot]].phase == model.Down {
				down.Add(s.node)
			}
		}
	}
	action := w.actionOf(e, down)
	known := w.orderAfter.Get(next[w.orderSlot], action)
	if known == 0 {
		var sends []system.Message
		for _, m := range w.sent(e) {
			sends = append(sends, w.messages.At(m).Message)
		}
		advanced := w.orders.At(next[w.orderSlot]).Clone()
		advanced.Advance(w.inputs.At(e.input).step, sends, down)
		advanced.Compact()
		known = w.order(advanced)
		w.orderAfter.Put(next[w.orderSlot], action, known)
	}
	next[w.orderSlot] = known
}

// An orderCache is a worker's memory of how orders change.
type orderCache struct {
	orderAfter intern.Pairs // order and action
	// An action is a step as an order sees it, without what its messages say.
	actions  map[string]id
	actionBy map[occasion]id
}

type occasion struct {
	input, posts id
	down         model.Set
}

func (w *worker) actionOf(e *effect, down model.Set) id {
	o := occasion{e.input, e.posts, down}
	action, ok := w.actionBy[o]
	if !ok {
		key := fmt.Append(nil, w.inputs.At(e.input).step, down)
		for _, m := range w.sent(e) {
			key = fmt.Append(key, w.messages.At(m).From, w.messages.At(m).To)
		}
		if w.actions[string(key)] == 0 {
			w.actions[string(key)] = id(len(w.actions) + 1)
		}
		action = w.actions[string(key)]
		w.actionBy[o] = action
	}
	return action
}
