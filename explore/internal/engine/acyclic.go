package engine

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// Acyclic reports whether the steps that searches have met so far cannot form a
// cycle of states. It looks at single nodes only: a step of a cycle returns its
// node to where it was, through other such steps, and any message that it consumes
// is sent by one of them. If that leaves no step, there is no cycle.
func (e *Engine) Acyclic() bool {
	if e.sys.Renumbers() {
		return false
	}
	effects := e.effects.Items
	candidates, total := make([][]step, len(e.sites)), 0
	for slot, s := range e.sites {
		for _, st := range s.steps {
			if st.taken && !system.IsFault(effects[st.effect].kind) && s.locals[st.from].progress == s.locals[st.to].progress {
				candidates[slot] = append(candidates[slot], st)
			}
		}
		total += len(candidates[slot])
	}
	keep := func(filter func(slot int) []step) (removed bool) {
		before := total
		total = 0
		for slot := range candidates {
			candidates[slot] = filter(slot)
			total += len(candidates[slot])
		}
		return total < before
	}
	for total > 0 {
		sent, posted := map[id]bool{0: true}, map[id]bool{}
		for _, st := range slices.Concat(candidates...) {
			if effect := &effects[st.effect]; !posted[effect.posts] {
				posted[effect.posts] = true
				for _, m := range e.sent(effect) {
					sent[m] = true
				}
			}
		}
		unsent := func(st step) bool { return !sent[e.inputs.At(st.input).message] }
		if !keep(func(slot int) []step { return slices.DeleteFunc(candidates[slot], unsent) }) &&
			!keep(func(slot int) []step { return onCycles(candidates[slot], len(e.sites[slot].locals)) }) {
			return false
		}
	}
	return true
}

// onCycles returns those of a node's steps that lie on a cycle of them.
func onCycles(steps []step, locals int) []step {
	edges := make([][]Edge, locals)
	for _, st := range steps {
		edges[st.from] = append(edges[st.from], Edge{To: st.to})
	}
	component := components(locals, func(from id) []Edge { return edges[from] }, func(id) bool { return true }, func([]id, []id) {})
	return slices.DeleteFunc(steps, func(st step) bool { return component[st.from] != component[st.to] })
}
