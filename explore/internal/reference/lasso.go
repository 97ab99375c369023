package reference

import (
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ShortestLasso returns the fewest steps, to a cycle and round it, with which a fair
// run keeps some node waiting for ever; or -1. It tries every state as the start of
// the cycle, and tracks which of the steps open there are still being put off.
func (g *Graph) ShortestLasso() int {
	best := -1
	for _, start := range g.states {
		for node := range start.world.In(model.Waiting).All() {
			if best >= 0 && start.depth+1 >= best {
				return best
			}
			if length := shortestCycle(start, node); length > 0 && (best < 0 || start.depth+length < best) {
				best = start.depth + length
			}
		}
	}
	return best
}

func shortestCycle(start *state, starved model.Node) int {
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
	for queue := []position{{start, start.open(), 0}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		for _, e := range p.at.edges {
			if e.to == nil || !e.to.world.In(model.Waiting).Has(starved) || system.IsFault(e.step.Kind) {
				continue
			}
			putOff := slices.DeleteFunc(slices.Clone(p.putOff), func(duty string) bool { return !p.at.putsOff(e, duty) })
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

func (s *state) open() (duties []string) {
	for _, e := range s.edges {
		if system.Obligatory(e.step.Kind) {
			duties = append(duties, dutyOf(s.world, e.step))
		}
	}
	return duties
}

// putsOff reports whether an edge leaves an open duty undone, open and the same.
func (s *state) putsOff(e edge, duty string) bool {
	if system.Obligatory(e.step.Kind) && dutyOf(s.world, e.step) == duty {
		return false
	}
	if sys := s.world.System(); sys.KeepsOrder() || !sys.Renumbers() {
		return slices.Contains(e.to.open(), duty)
	}
	renumbered := e.after.Renumbered()
	return slices.ContainsFunc(e.after.Steps(false), func(step system.Step) bool {
		return system.Obligatory(step.Kind) && dutyOf(e.after, step) == duty && dutyOf(renumbered, step) == duty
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
