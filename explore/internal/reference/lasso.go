package reference

import (
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ShortestLasso returns the fewest steps, to a cycle and round it, with which a fair
// run keeps some node waiting for ever; or -1. It tries every state as the start of
// the cycle, and tracks which of the steps open there are still being put off.
// In a timed system the cycle must also let time pass.
func (g *Graph) ShortestLasso() int {
	best := -1
	endless := map[model.Node]map[*state]bool{}
	for _, start := range g.states {
		for node := range g.waiting(start).All() {
			if best >= 0 && start.depth+1 >= best {
				return best
			}
			if endless[node] == nil {
				endless[node] = g.waitsWithoutEnd(node)
			}
			length := g.shortestCycle(start, endless[node])
			if length > 0 && (best < 0 || start.depth+length < best) {
				best = start.depth + length
			}
		}
	}
	return best
}

// waiting is the nodes that wait in a state. P1 stands for an observer that expects something.
func (g *Graph) waiting(s *state) model.Set {
	switch {
	case g.observer == nil:
		return s.world.In(model.Waiting)
	case g.observer.Standing(s.memory) == properties.Expecting:
		return model.SetOf(1)
	}
	return model.Set{}
}

// waitsWithoutEnd returns the states from which some endless run, fair or not, keeps a node waiting.
func (g *Graph) waitsWithoutEnd(node model.Node) map[*state]bool {
	left := map[*state]bool{}
	for _, s := range g.states {
		left[s] = g.waiting(s).Has(node)
	}
	for shrunk := true; shrunk; {
		shrunk = false
		for _, s := range slices.Backward(g.states) {
			if left[s] && !slices.ContainsFunc(s.edges, func(e edge) bool { return left[e.to] }) {
				left[s], shrunk = false, true
			}
		}
	}
	return left
}

// waiting is the duty to let time pass.
const waiting = "time"

func (g *Graph) shortestCycle(start *state, within map[*state]bool) int {
	if !within[start] {
		return 0
	}
	type position struct {
		at      *state
		putOff  []string
		covered int
	}
	type key struct {
		at     *state
		putOff string
	}
	seen := map[key]bool{}
	duties := start.open()
	if g.ticking {
		duties = append(duties, waiting)
	}
	for queue := []position{{start, duties, 0}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		for _, e := range p.at.edges {
			if !within[e.to] || system.IsFault(e.step.Kind) {
				continue
			}
			putOff := slices.Clone(p.putOff)
			putOff = slices.DeleteFunc(putOff, func(duty string) bool { return !p.at.putsOff(e, duty) })
			if e.to == start && len(putOff) == 0 {
				return p.covered + 1
			}
			if k := (key{e.to, fmt.Sprint(putOff)}); !seen[k] {
				seen[k] = true
				queue = append(queue, position{e.to, putOff, p.covered + 1})
			}
		}
	}
	return 0
}

func (s *state) open() []string {
	if s.duties != nil {
		return slices.Clip(s.duties)
	}
	// A timer that is not due yet has to fire all the same.
	timeless := s.world.Clone()
	timeless.IgnoreTime()
	for _, step := range timeless.Steps(false) {
		if system.Obligatory(step.Kind) {
			s.duties = append(s.duties, dutyOf(s.world, step))
		}
	}
	return slices.Clip(s.duties)
}

// putsOff reports whether an edge leaves an open duty undone, open and the same.
func (s *state) putsOff(e edge, duty string) bool {
	if duty == waiting {
		return !e.waited
	}
	if system.Obligatory(e.step.Kind) && dutyOf(s.world, e.step) == duty {
		return false
	}
	for _, timer := range e.armed {
		if dutyOf(s.world, system.Step{Kind: model.Timer, Node: e.step.Node, Timer: timer.Name}) == duty {
			return false
		}
	}
	if sys := s.world.System(); sys.KeepsOrder() || !sys.Renumbers() {
		return slices.Contains(e.to.open(), duty)
	}
	after := e.after.Clone()
	after.IgnoreTime()
	renumbered := after.Renumbered()
	return slices.ContainsFunc(after.Steps(false), func(step system.Step) bool {
		return system.Obligatory(step.Kind) && dutyOf(after, step) == duty && dutyOf(renumbered, step) == duty
	})
}

func dutyOf(w *system.World, step system.Step) string {
	switch {
	case !system.Consumes(step.Kind):
		return step.Node.String() + step.Kind.String() + step.Timer
	case w.System().KeepsOrder():
		return step.Node.String() + step.Peer.String()
	}
	return string(w.Call(step).Message.AppendKey(nil))
}
