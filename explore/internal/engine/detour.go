package engine

import (
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// The steps in this file read other nodes, so they are not among a unit's moves.

// A detour is a request that depends on other nodes.
type detour struct {
	unit, clock id
	// prompter, a slot counted from 1, and its local are set only if they matter.
	local           id
	prompter        uint8
	tainted, victim bool
}

func (w *worker) takeDetour(state []id, slot int, d detour) {
	m, ok := w.detours[d]
	if !ok {
		in := input{step: system.Step{Kind: model.Request, Node: w.sites[slot].node}, victim: d.victim}
		in.prompt = prompt{given: d.clock != 0 || d.tainted || d.prompter != 0, clock: int(d.clock), tainted: d.tainted}
		if d.prompter != 0 {
			by := w.sites[d.prompter-1]
			if in.step.Peer = by.node; w.sys.Protocol().IsPrompter() {
				in.prompt.vars = by.lookAt(d.local).Vars
			}
		}
		m = w.moveBy(slot, d.unit, in)
		w.detours[d] = m
	}
	w.take(state, m)
}

// A comeback is a join or restart, which tells the node who is down.
type comeback struct {
	unit                  id
	fallen, taintedFallen model.Set
}

func (w *worker) bringBack(state []id) {
	details := w.details.Items
	for slot, u := range state[:len(w.sites)] {
		kind := details[u].returns
		if _, affordable := w.sys.Spend(system.Unused(state[w.faultSlot]), kind); kind == 0 || !affordable {
			continue
		}
		c := comeback{unit: u, fallen: w.sys.Fallen(func(n model.Node) system.Local {
			d := &details[state[w.sys.Index(n)]]
			return system.Local{Phase: d.phase, Returns: d.returns}
		})}
		for n := range c.fallen.All() {
			if details[state[w.sys.Index(n)]].tainted {
				c.taintedFallen.Add(n)
			}
		}
		m, ok := w.returns[c]
		if !ok {
			m = w.moveBy(slot, u, input{step: system.Step{Kind: kind, Node: w.sites[slot].node}, fallen: c.fallen, taintedFallen: c.taintedFallen})
			w.returns[c] = m
		}
		w.take(state, m)
	}
}

func (sp *space) moveBy(slot int, u id, in input) move {
	s, d := sp.sites[slot], &sp.details.Items[u]
	s.Lock()
	defer s.Unlock()
	return sp.move(s, u, s.step(d.local, s.input(in)), d.inbox)
}
