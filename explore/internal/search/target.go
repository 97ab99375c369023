package search

import "slices"

// TargetGoal is the goal of a search for [Plan.Target]. No property has this name.
const TargetGoal = ""

// towardsTarget notes a step that leads to the target, and reports whether the target
// could still follow a state. It cannot once a node has made more progress than it has there.
func (w *worker) towardsTarget(from ID, state []ID) bool {
	sp, target := w.search.plan.Space, w.search.plan.Target
	if slices.Equal(state, target) {
		w.judge.Hit(TargetGoal, from, true)
	}
	for node := range sp.Nodes {
		if state[node] != target[node] && sp.Local(state, node).Progress > sp.Local(target, node).Progress {
			return false
		}
	}
	return true
}

// WayBack lists copies of states, from a given one back to one that no earlier state of
// the visited set leads to. It needs no parents, and takes one pass over the set.
func (s *Search) WayBack(number ID) [][]ID {
	set := s.main.set
	way := [][]ID{slices.Clone(set.State(number))}
	x := s.plan.Space.NewExpander(s.plan.Goals.NewJudge())
	leads := false
	x.ShowAll = true
	x.Keep = func(_ ID, successor []ID) bool {
		leads = leads || slices.Equal(successor, way[len(way)-1])
		return false
	}
	for number--; number > 0; number-- {
		if number%1024 == 0 {
			s.plan.Meter.Require(0)
		}
		leads = false
		x.Expand(number, set.State(number), 0)
		if leads {
			way = append(way, slices.Clone(set.State(number)))
		}
	}
	return way
}
