package search

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/store"
)

// A Sweep searches one class of states after another; see [store.Class]. Forgetting each
// keeps the visited set small enough for the processor's cache.
type Sweep struct {
	// Remember keeps every class, and so the way to each state. It needs one worker.
	Remember bool
	// CompactFrom, unless 0, is the size from which the states that await later classes
	// are rid of repeats.
	CompactFrom int
	// Inspect, unless nil, is shown each class once it is complete. It may use the
	// given workers, which are numbered from first on.
	Inspect func(class *store.Set, first, workers int)
}

type sweeper struct {
	Sweep
	search  *Search
	workers []*worker
	// teams has one for each worker. The first may also take in all workers.
	teams []*team
	pool  *store.PagePool
	// yield is how many states each entrance led to, in sixteenths, in the last class.
	yield atomic.Int64
}

// A job is a class, and the states by which steps have entered it.
type job struct {
	class     store.Class
	pages     []store.Page
	entrances int
}

// Sweep visits every state.
func (s *Search) Sweep(how Sweep) {
	workers := s.main.workers
	sw := &sweeper{Sweep: how, search: s, workers: workers, teams: make([]*team, len(workers))}
	sw.teams[0], sw.pool = s.main, store.NewPagePool(s.plan.Space.Width, s.plan.Meter)
	defer sw.free()
	for _, w := range workers {
		w.expander.Backlog = sw.pool.NewBacklog()
	}
	s.Start()
	sw.finish(s.main, 0)
	for level := sw.nextLevel(); level > 0 && s.running(); level = sw.nextLevel() {
		sw.searchLevel(sw.collect(level))
	}
}

func (sw *sweeper) free() {
	sw.search.main.workers = sw.workers
	sw.pool.Free()
	for _, t := range sw.teams[1:] {
		if t != nil {
			t.set.Free()
		}
	}
}

// nextLevel is the lowest that has been entered, or 0.
func (sw *sweeper) nextLevel() (lowest int) {
	for _, w := range sw.workers {
		if level := w.expander.Backlog.Lowest(); lowest == 0 || level != 0 && level < lowest {
			lowest = level
		}
	}
	return lowest
}

// collect takes the classes of a level from the workers, the largest first.
func (sw *sweeper) collect(level int) (jobs []job) {
	byBucket := map[int][]store.Page{}
	for _, w := range sw.workers {
		for bucket, pages := range w.expander.Backlog.Take(level) {
			if len(pages) > 0 {
				byBucket[bucket] = append(byBucket[bucket], pages...)
			}
		}
	}
	for bucket, pages := range byBucket {
		j := job{class: store.Class{Level: level, Bucket: bucket}, pages: pages}
		for _, page := range pages {
			j.entrances += page.Len(sw.search.plan.Space.Width)
		}
		jobs = append(jobs, j)
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(b.entrances-a.entrances, a.class.Bucket-b.class.Bucket) })
	return jobs
}

// searchLevel gives each class to one worker, which then shares nothing, unless
// the class is so large a part of what is left that the others would stand idle.
func (sw *sweeper) searchLevel(jobs []job) {
	left := 0
	for _, j := range jobs {
		left += j.entrances
	}
	// With unbounded rounds, classes are few and large, and memory may not hold two.
	oneAtATime := sw.search.plan.Space.Sys.Unbounded()
	for len(jobs) > 0 && (oneAtATime || jobs[0].entrances*4*len(sw.workers) > left*5) {
		sw.searchClass(jobs[0], 0, len(sw.workers))
		left, jobs = left-jobs[0].entrances, jobs[1:]
	}
	sw.search.InParallel(len(sw.workers), len(jobs), func(own, i int) { sw.searchClass(jobs[i], own, 1) })
}

// searchClass uses some number of workers, from the first on.
func (sw *sweeper) searchClass(j job, first, workers int) {
	if !sw.search.running() {
		return
	}
	if sw.teams[first] == nil {
		sw.teams[first] = sw.search.newTeam()
	}
	t := sw.teams[first]
	t.workers = sw.workers[first : first+workers]
	if !sw.Remember {
		t.set.Reset(min(j.entrances*int(sw.yield.Load())/16, 1<<22))
	}
	for _, w := range t.workers {
		w.expander.Backlog.Enter(j.class)
	}
	width := sw.search.plan.Space.Width
	t.each(len(j.pages)*store.PageSize, func(w *worker, from, to int) {
		// A page goes with the chunk in which it ends.
		for _, page := range j.pages[from/store.PageSize : to/store.PageSize] {
			for i := range page.Len(width) {
				w.expander.Offer(page.At(i, width))
			}
		}
	})
	sw.pool.Put(j.pages)
	sw.finish(t, first)
	sw.yield.Store(16 * int64(t.set.End()) / int64(j.entrances))
}

// finish visits the rest of a class.
func (sw *sweeper) finish(t *team, first int) {
	for t.layer() {
		if sw.CompactFrom > 0 {
			sw.search.InParallel(len(t.workers), len(t.workers), func(_, i int) {
				t.workers[i].expander.Backlog.Compact(sw.CompactFrom)
			})
		}
	}
	if sw.Inspect != nil && sw.search.running() {
		sw.Inspect(t.set, first, len(t.workers))
	}
}
