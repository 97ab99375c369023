// Package search has workers visit the states of a space: they expand states in chunks,
// add the successors to a visited set, and judge those that are new. It offers three
// orders: breadth first, class by class (sweep.go), and a layer at a time.
package search

import (
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/judge"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
)

// An ID is a word of a state, or the number of one.
type ID = intern.ID

// ErrFound ends a search that has found what it was looking for.
var ErrFound = errors.New("found")

// A Plan says what a search visits, and what it keeps.
type Plan struct {
	Space *space.Space
	Goals *judge.Goals
	Meter *limits.Meter

	Workers int
	// ShareFrom is the least number of states that is worth waking another worker for.
	ShareFrom int
	// InTurns makes workers add their successors in the order in which one worker would.
	// States then get the same numbers, and so goals the same runs, with any number of them.
	InTurns bool

	// Hits is how many goals must be met to end the search. A mistake always does.
	Hits int
	// Budget, unless 0, ends the search once it has visited more states.
	Budget int64

	// Sleep skips steps by sleep sets. Parents keeps the way to each state.
	Sleep, Parents bool
	// Zones, unless nil, lets one state stand for others. It needs InTurns.
	Zones store.Zones
	// Target, unless nil, is a state to look for, under the name [TargetGoal].
	Target []ID
	// Within, unless nil, has the only states to visit, with their zones left at 0.
	Within *store.Set
	// Sample, unless nil, is shown a new state now and then, and how many there are.
	Sample func(state []ID, states int64)
}

// A Search is one pass over a space. Its methods may halt; see [limits.Attempt].
type Search struct {
	plan Plan
	// main is all the workers, and the set that they fill together.
	main  *team
	graph *Graph

	states, repeats atomic.Int64
	entered         atomic.Bool
	stopped         atomic.Pointer[error]
	depth           int

	mu   sync.Mutex
	hits []judge.Hit
}

// New returns a Search that has visited nothing. It must be freed.
func New(plan Plan) *Search {
	s := &Search{plan: plan}
	s.main = s.newTeam()
	for range max(plan.Workers, 1) {
		s.main.workers = append(s.main.workers, s.newWorker())
	}
	plan.Meter.States.Store(0)
	return s
}

// Free returns the memory to the system.
func (s *Search) Free() { s.main.set.Free() }

// Visited has the states so far, or in a sweep that forgets, those of one class.
func (s *Search) Visited() *store.Set { return s.main.set }

// States counts those visited.
func (s *Search) States() int64 { return s.states.Load() }

// Repeats counts those of them that differ from an earlier one only by a wider zone.
func (s *Search) Repeats() int64 { return s.repeats.Load() }

// Depth is the number of steps within which a breadth-first search has judged every state.
func (s *Search) Depth() int { return s.depth }

// Entered reports whether any node has been inside.
func (s *Search) Entered() bool { return s.entered.Load() }

// Hits has the first hit of each goal that has been met.
func (s *Search) Hits() []judge.Hit { return s.hits }

// Stop ends the search for a reason, unless that is nil or it has ended.
func (s *Search) Stop(reason error) {
	if reason != nil {
		s.stopped.CompareAndSwap(nil, new(reason))
	}
}

// Stopped is why the search has ended early, or nil.
func (s *Search) Stopped() error {
	if reason := s.stopped.Load(); reason != nil {
		return *reason
	}
	return nil
}

func (s *Search) running() bool { return s.stopped.Load() == nil }

func (s *Search) addHits(hits []judge.Hit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hit := range hits {
		if !slices.ContainsFunc(s.hits, func(known judge.Hit) bool { return known.Goal == hit.Goal }) {
			s.hits = append(s.hits, hit)
		}
		if hit.Goal == judge.Mistake || len(s.hits) >= s.plan.Hits {
			s.Stop(ErrFound)
		}
	}
}

// Start adds the initial state, unless it is out of bounds.
func (s *Search) Start() {
	s.main.each(1, func(w *worker, _, _ int) {
		if state := s.plan.Space.Initial(); w.judge.WithinBounds(0, state) {
			w.expander.Offer(state, store.Origin{})
		}
	})
}

// Layer expands the states that have not been, and reports whether there were any.
func (s *Search) Layer() bool { return s.main.layer() }

func (s *Search) deeper() bool {
	more := s.Layer()
	if more && s.running() {
		s.depth++
	}
	return more
}

// BreadthFirst visits every state, the nearest first. Given a depth that it should
// reach, it gives up as soon as the budget looks far too small for that.
func (s *Search) BreadthFirst(depth int) {
	s.Start()
	budget := float64(s.plan.Budget)
	for before := 1.0; s.deeper(); before = float64(s.States()) {
		states := float64(s.States())
		atHalfThePace := states * math.Pow(states/before, float64(depth-1-s.depth)/2)
		if depth > 0 && budget > 0 && states > budget/32 && atHalfThePace > budget {
			s.Stop(limits.ErrBudget)
		}
	}
}

// ExpandAgain does so with the initial state, and with the expanded states that pass a
// filter. It follows a change in the space.
func (s *Search) ExpandAgain(affected func(state []ID) bool) {
	t := s.main
	for _, w := range t.workers {
		w.expander.ClearCaches()
	}
	s.Start()
	t.each(int(t.expanded)-1, func(w *worker, first, end int) {
		for number := ID(first + 1); number <= ID(end); number++ {
			if state := t.set.State(number); state[0] != 0 && affected(state) {
				w.expander.Expand(number, state, 0)
			}
		}
	})
}

// InParallel calls do with each number below count, on up to some number of goroutines
// that are numbered too. If a call halts, that stops the search.
func (s *Search) InParallel(goroutines, count int, do func(goroutine, i int)) {
	var next atomic.Int64
	s.together(min(goroutines, count), func(goroutine int) {
		for i := int(next.Add(1)) - 1; i < count && s.running(); i = int(next.Add(1)) - 1 {
			do(goroutine, i)
		}
	})
}

func (s *Search) together(goroutines int, do func(goroutine int)) {
	run := func(goroutine int) { s.Stop(limits.Attempt(func() { do(goroutine) })) }
	var group sync.WaitGroup
	for goroutine := 1; goroutine < goroutines; goroutine++ {
		group.Go(func() { run(goroutine) })
	}
	run(0)
	group.Wait()
}
