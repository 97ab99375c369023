package search

import (
	"sync"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
)

// Workers that take turns expand their chunks at the same time, and look up the
// successors, which is where the time goes. Only adding the new ones, whose places in the
// table are by then in the cache, and reporting happen in the order of the chunks.

type turns struct {
	shared            bool
	adding, reporting turnstile
}

func newTurns(workers int) *turns {
	t := &turns{shared: workers > 1}
	t.adding.moved.L = &t.adding.mu
	t.reporting.moved.L = &t.reporting.mu
	return t
}

// A turnstile lets chunks through one at a time, in order.
type turnstile struct {
	next  atomic.Int64
	mu    sync.Mutex
	moved sync.Cond
}

func (t *turnstile) enter(chunk int) {
	// A turn takes microseconds, and waking a goroutine takes longer.
	const patience = 20_000
	for range patience {
		if t.next.Load() == int64(chunk) {
			return
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.next.Load() != int64(chunk) {
		t.moved.Wait()
	}
}

func (t *turnstile) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next.Add(1)
	t.moved.Broadcast()
}

// takeTurns does chunks until there is none. Even one that halts passes both turnstiles,
// so that the search stops for the reason that a single worker would have met first.
func (w *worker) takeTurns(c *chunks, t *turns, do task) {
	s, batch := w.search, w.expander.Batch
	w.writer = w.set.NewWriter(1)
	for s.running() {
		chunk := c.take()
		first, end := c.bounds(chunk)
		if first == end {
			return
		}
		var halted error
		stage := func(f func()) {
			if halted == nil && s.running() {
				halted = limits.Attempt(f)
			}
		}
		stage(func() {
			do(w, first, end)
			if t.shared {
				w.set.Find(batch)
			}
		})

		var firstNew, endNew ID
		t.adding.enter(chunk)
		stage(func() {
			firstNew, endNew = w.writer.Insert(batch)
			if s.graph != nil {
				s.graph.addEdges(w)
			}
		})
		t.adding.leave()

		stage(func() { w.judgeNew(firstNew, endNew) })
		t.reporting.enter(chunk)
		if s.running() {
			w.report()
			s.Stop(halted)
		}
		t.reporting.leave()
	}
}
