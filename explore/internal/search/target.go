package search

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/explore/internal/store"
)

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
	way := [][]ID{slices.Clone(s.main.set.State(number))}
	isNext := func(successor []ID) bool { return slices.Equal(successor, way[len(way)-1]) }
	s.backwards(number, isNext, func(state []ID) { way = append(way, slices.Clone(state)) })
	return way
}

// Ancestors adds a state to a set, and the earlier ones that lead to it through later
// ones, all with their zones left at 0.
func (s *Search) Ancestors(number ID, ancestors *store.Set) {
	writer, batch := ancestors.NewWriter(1), store.NewBatch(s.plan.Space.Width)
	add := func(state []ID) {
		pushUntimed(batch, state)
		writer.Insert(batch)
	}
	add(s.main.set.State(number))
	s.backwards(number, func(successor []ID) bool { return hasUntimed(ancestors, batch, successor) }, add)
}

func pushUntimed(batch *store.Batch, state []ID) {
	batch.Clear()
	store.Copy(batch.Next(), state)
	batch.Next()[len(state)-1] = 0
	batch.Push(store.Origin{})
}

func hasUntimed(set *store.Set, probe *store.Batch, state []ID) bool {
	pushUntimed(probe, state)
	set.FindAtRest(probe)
	return probe.Numbers()[0] != 0
}

// backwards goes through the states below a number, and calls found with each that has
// a successor which is wanted.
func (s *Search) backwards(number ID, wanted func(successor []ID) bool, found func(state []ID)) {
	x := s.plan.Space.NewExpander(s.plan.Goals.NewJudge())
	leads := false
	x.ShowAll = s.plan.Goals.NeedEveryStep()
	x.Keep = func(_ ID, successor []ID) bool {
		leads = leads || wanted(successor)
		return false
	}
	for number--; number > 0; number-- {
		if number%1024 == 0 {
			s.plan.Meter.Require(0)
		}
		leads = false
		x.Expand(number, s.main.set.State(number), 0)
		if leads {
			found(s.main.set.State(number))
		}
	}
}
