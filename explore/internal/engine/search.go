package engine

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const (
	// chunkSize is how many states a worker expands between looks at the limits.
	chunkSize = 256
	// worthSharing is the least number of states worth waking other workers for.
	worthSharing = 1024
)

// mistake is the goal of every search, and ends it.
const mistake = counterexamples.Mistake

// errFound ends a search that has found what it was looking for.
var errFound = errors.New("found")

// A search is one pass over a space, and what its workers share.
type search struct {
	in      *space
	meter   *Meter
	goals   []properties.Property
	workers int
	budget  int64
	paths   bool
	// within, unless 0, is the length of a known run to the goals.
	within int
	// all is whether the search goes on until it has met every goal.
	all   bool
	graph *Graph
	trial *trial

	// The names of the goals that a census decides.
	crowded, stuck, overtaken []string
	rules                     []system.Rule

	// careful is set if every step needs worker.take.
	careful, renumbers, comebacks bool
	noPrompts, promptsCarryMore   bool
	sleepMask                     sleepSet

	states  atomic.Int64
	entered atomic.Bool
	stopped atomic.Pointer[error]
	// depth is the number of steps within which every state has been judged.
	depth int

	// judging keeps the code of rules on one goroutine at a time.
	judging sync.Mutex

	mu   sync.Mutex
	hits map[string]place
}

// A place is a state that meets a goal, or that has a step that does.
type place struct {
	state   id
	oneMore bool
}

func (e *Engine) newSearch(in *space, q Query) *search {
	settings := e.sys.Settings()
	if q.Paths {
		q.Workers = 1
	}
	s := &search{
		in: in, meter: e.meter, goals: q.Goals, workers: max(q.Workers, 1), budget: q.Budget, paths: q.Paths, within: q.Within, hits: map[string]place{},
		rules: properties.Bounds(e.sys.Protocol()), renumbers: e.sys.Renumbers(),
		comebacks: settings.Faults.Joins+settings.Faults.Restarts > 0,
		noPrompts: settings.NoPrompts, promptsCarryMore: e.sys.Protocol().IsPrompter() || settings.Network == model.Causal,
	}
	for _, goal := range q.Goals {
		switch {
		case goal.Rule != nil:
			s.rules = append(s.rules, *goal.Rule)
		case goal.Name == properties.Mutex:
			s.crowded = append(s.crowded, goal.Name)
		case goal.Name == properties.FIFO:
			s.overtaken = append(s.overtaken, goal.Name)
		case goal.Name == properties.Deadlock || goal.Name == properties.Starvation:
			s.stuck = append(s.stuck, goal.Name)
		default:
			panic("engine: no search judges " + goal.Name)
		}
	}
	has := func(role system.Role) bool {
		return slices.ContainsFunc(s.rules, func(r system.Rule) bool { return r.Role == role })
	}
	// Sleep sets need steps at different nodes to commute.
	if in.orderSlot == 0 && in.reduction == nil && !has(system.Bound) && (!has(system.Scenario) || !e.scenariosLookAround.Load()) {
		s.sleepMask = ^sleepSet(0)
	}
	s.careful = in.orderSlot != 0 || s.renumbers || has(system.Bound) || has(system.Scenario)
	e.meter.States.Store(0)
	return s
}

// judge looks for the goals among new states.
func (w *worker) judge(first, end id) {
	// The censuses are summed first, in a loop whose cache misses can overlap.
	var sums [batchSize]census
	units, width, nodes := w.units.Items, w.width, len(w.sites)
	states := w.set.states.Items[int(first)*width : int(end)*width]
	for i := range sums[:end-first] {
		var sum census
		for _, u := range states[i*width:][:nodes] {
			sum += units[u].census
		}
		sums[i] = sum
	}
	if w.trial != nil && first < end && first%8 == 0 {
		w.trial.observe(w, states[:width], w.states.Load()+w.fresh)
	}
	everyState := len(w.rules) > 0 || w.watch != Plain
	for i, c := range sums[:end-first] {
		w.seen |= c
		counts := c.unpack()
		if !everyState && !counts.Crowded() && !counts.Stuck() {
			continue
		}
		number, state := first+id(i), states[i*width:][:width]
		if counts.Crowded() {
			w.hitAll(w.crowded, number)
		}
		if counts.Stuck() {
			w.hitAll(w.stuck, number)
		}
		if c&overtakers != 0 || w.watch >= Stamps && counts.Critical > 0 && w.disordered(state) {
			w.hitAll(w.overtaken, number)
		}
		if len(w.rules) > 0 {
			w.judgeState(state, number)
		}
	}
}

func (s *search) hitAll(goals []string, number id) {
	for _, goal := range goals {
		s.hit(goal, number, false)
	}
}

func (s *search) hit(goal string, number id, oneMore bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.hits[goal]; known {
		return
	}
	s.hits[goal] = place{number, oneMore}
	if goal == mistake || !s.all || len(s.hits) == len(s.goals) {
		s.stop(errFound)
	}
}

func (s *search) stop(reason error) {
	if reason != nil {
		s.stopped.CompareAndSwap(nil, &reason)
	}
}

func (s *search) running() bool { return s.stopped.Load() == nil }

// report adds a worker's findings to the search, and checks the limits.
func (w *worker) report() {
	total := w.states.Add(w.fresh)
	w.meter.States.Store(total)
	if w.fresh = 0; w.seen&insiders != 0 && !w.entered.Load() {
		w.entered.Store(true)
	}
	if w.budget > 0 && total > w.budget {
		w.stop(ErrBudget)
	}
	w.stop(w.meter.Check(0))
}

// A crew is the workers that fill one visited set.
type crew struct {
	*search
	set     *visited
	members []*worker
	// expanded is the first state that has not been.
	expanded id
}

// each shares out the numbers below count. The successors that do produces have
// all been entered when it returns.
func (c *crew) each(count int, do func(w *worker, first, end id)) {
	members := c.members[:min(len(c.members), 1+count/worthSharing)]
	var next atomic.Int64
	chunk := func(w *worker) bool {
		if w.shared {
			c.set.growing.RLock()
			defer c.set.growing.RUnlock()
		}
		first := int(next.Add(chunkSize)) - chunkSize
		do(w, id(min(first, count)), id(min(first+chunkSize, count)))
		more := first+chunkSize < count
		if !more || w.budget > 0 {
			w.flush()
		}
		return more
	}
	together(members, func(w *worker) {
		w.set, w.shared, w.numbers, w.waiting = c.set, len(members) > 1, block{}, 0
		for more := true; more && c.running(); w.report() {
			more = chunk(w)
		}
	})
}

// together runs f for each worker at once, and stops the search if one halts.
func together(workers []*worker, f func(*worker)) {
	run := func(w *worker) { w.stop(limits.Attempt(func() { f(w) })) }
	var group sync.WaitGroup
	for _, w := range workers[1:] {
		group.Go(func() { run(w) })
	}
	run(workers[0])
	group.Wait()
}

// layer expands the states that have not been, and reports whether there were any.
func (c *crew) layer() bool {
	first, end := c.expanded, id(c.set.top.Load())
	if first == end || !c.running() {
		return false
	}
	c.each(int(end-first), func(w *worker, from, to id) {
		for number := first + from; number < first+to; number++ {
			w.expand(number)
		}
	})
	if c.running() {
		c.expanded = end
		c.stop(c.in.checkGrowth())
	}
	return true
}

func (c *crew) exhaust(layer func() bool) {
	for more := true; more; {
		more = layer()
	}
}

// start enters the initial state, unless it is out of bounds.
func (c *crew) start() {
	c.each(1, func(w *worker, _, _ id) {
		if state := c.in.stateOf(w.sys.Start(), 0, true); w.withinBounds(state) {
			w.offer(state, origin{})
		}
	})
}

func (s *search) newCrew() *crew {
	c := &crew{search: s, set: newVisited(s.in.width, s.meter, s.paths), expanded: 1}
	c.set.reset(0)
	for range s.workers {
		c.members = append(c.members, s.newWorker())
	}
	return c
}

// deeper is [crew.layer] for a search in which each layer is one step further.
func (c *crew) deeper() bool {
	more := c.layer()
	if more && c.running() {
		c.depth++
	}
	return more
}
