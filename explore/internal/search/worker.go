package search

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/judge"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/space"
	"github.com/dmxcheck/dmxcheck/explore/internal/store"
)

// A worker expands states, and adds their successors to a visited set.
type worker struct {
	search   *Search
	expander *space.Expander
	judge    *judge.Judge
	set      *store.Set
	writer   store.Writer
	// fresh counts the states found since the last report.
	fresh int64
	// batches counts those that could have been sampled.
	batches int

	// In a graph, edges has those of the chunk, and edgeEnds where each state's end.
	edges    []space.Edge
	edgeEnds []uint32
	_        [64]byte // keeps two workers off one cache line
}

func (s *Search) newWorker() *worker {
	w := &worker{search: s, judge: s.plan.Goals.NewJudge()}
	w.expander = s.plan.Space.NewExpander(w.judge)
	w.expander.ShowAll = s.plan.Goals.NeedEveryStep()
	if !s.plan.InTurns {
		w.expander.Full = w.flush
	}
	if s.plan.Target != nil {
		w.expander.Keep = w.towardsTarget
	}
	if within := s.plan.Within; within != nil {
		probe := store.NewBatch(s.plan.Space.Width)
		w.expander.Keep = func(_ ID, state []ID) bool { return hasUntimed(within, probe, state) }
	}
	return w
}

func (w *worker) expand(first, end ID) {
	for number := first; number < end; number++ {
		if state := w.set.State(number); state[0] != 0 {
			w.expander.Expand(number, state, w.set.Sleep(number))
		}
		if w.search.graph != nil {
			w.edgeEnds = append(w.edgeEnds, uint32(len(w.edges)))
		}
	}
}

// race adds successors as they come, while other workers do the same.
func (w *worker) race(c *chunks, racers int, do task) {
	defer w.reportHits() // even if it halts
	w.writer = w.set.NewWriter(racers)
	for more := true; more && w.search.running(); w.report() {
		first, end := c.bounds(c.take())
		more = end < c.count
		w.raceChunk(first, end, !more || w.search.plan.Budget > 0, do)
	}
}

func (w *worker) raceChunk(first, end int, flush bool, do task) {
	w.writer.Begin()
	defer w.writer.Pause()
	do(w, first, end)
	if flush {
		w.flush()
	}
}

// flush adds the batch to the set, and judges the states that are new.
func (w *worker) flush() {
	first, end := w.writer.Insert(w.expander.Batch)
	w.judgeNew(first, end)
}

func (w *worker) judgeNew(first, end ID) {
	w.expander.Batch.Clear()
	w.fresh += int64(end - first)
	if sample := w.search.plan.Sample; sample != nil && first < end {
		if w.batches%8 == 0 {
			sample(w.set.State(first), w.search.States()+w.fresh)
		}
		w.batches++
	}
	w.judge.States(first, w.set.States(first, end))
}

// report adds a worker's findings to the search, and checks the limits.
func (w *worker) report() {
	s := w.search
	w.reportHits()
	if w.judge.Entered && !s.entered.Load() {
		s.entered.Store(true)
	}
	if w.writer.Repeats > 0 {
		s.repeats.Add(w.writer.Repeats)
	}
	total := s.states.Add(w.fresh)
	w.fresh, w.writer.Repeats = 0, 0
	s.plan.Meter.States.Store(total)
	if s.plan.Budget > 0 && total > s.plan.Budget {
		s.Stop(limits.ErrBudget)
	}
	s.Stop(s.plan.Meter.Check(0))
}

func (w *worker) reportHits() {
	if len(w.judge.Hits) > 0 {
		w.search.addHits(w.judge.Hits)
		w.judge.Hits = nil
	}
}
