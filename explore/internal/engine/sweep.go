package engine

import (
	"slices"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Requests made, exits, clocks and faults only ever add up. So states fall into classes,
// by those counts, that a run never returns to. A sweep searches one class after
// another and then forgets it, which keeps the visited set small enough for the
// processor's cache. A class's level is the sum of the counts, and its bucket a
// hash of them; classes of one level cannot reach each other.

const buckets = 1 << 9

type class struct{ level, bucket int }

// classMove returns how a step changes the level and the bucket.
func classMove(slot int, kind model.Kind, before, after int) (gain uint32, shift uint16) {
	hash := func(a, b int) uint16 {
		return uint16((uint64(a+1)<<32 | uint64(b)) * 0x9e3779b97f4a7c15 >> 20 * 0xd6e8feb86659fd93 >> 48)
	}
	gain, shift = uint32(after-before), hash(slot, after)-hash(slot, before)
	if system.IsFault(kind) {
		gain, shift = gain+system.Milestone, shift+hash(nobody, int(kind))
	}
	return gain, shift
}

// seeds are one worker's entrances to later classes: states, each followed by its
// origin, in pages.
type seeds struct {
	from   class
	levels map[int]*[buckets][]page
	// near saves looking up the levels that most seeds go to.
	near [32]struct {
		gain  uint32
		level *[buckets][]page
	}
	pool *pagePool
}

type page []id

// pageSeeds is how many seeds fit in a page.
const pageSeeds = chunkSize / 4

func (s *seeds) level(level int) *[buckets][]page {
	if s.levels[level] == nil {
		s.levels[level] = new([buckets][]page)
	}
	return s.levels[level]
}

// add makes room for a seed.
func (s *seeds) add(width int, e *effect) []id {
	near := &s.near[(e.gain+e.gain/system.Milestone*8)%uint32(len(s.near))]
	if near.gain != e.gain {
		near.gain, near.level = e.gain, s.level(s.from.level+int(e.gain))
	}
	level := near.level
	pages := &level[(s.from.bucket+int(e.shift))%buckets]
	if n := len(*pages); n == 0 || len((*pages)[n-1]) == cap((*pages)[n-1]) {
		*pages = append(*pages, s.pool.get())
	}
	last := &(*pages)[len(*pages)-1]
	end := len(*last)
	*last = (*last)[:end+width+2]
	return (*last)[end:]
}

func setOrigin(seed []id, o origin) { seed[len(seed)-2], seed[len(seed)-1] = o.from, id(o.sleep) }

type sweep struct {
	*search
	// crews has one for each worker; the first may also borrow all workers.
	crews   []*crew
	members []*worker
	pool    *pagePool
	// yield is how many states each seed led to, in 1/16ths, in the last class.
	yield atomic.Int64
}

type job struct {
	class
	pages []page
	seeds int
}

// sweep searches every class. A crew that keeps paths forgets none.
func (first *crew) sweep() {
	s := first.search
	sw := &sweep{search: s, crews: make([]*crew, s.workers), members: first.members, pool: newPagePool(s.in.width+2, s.meter)}
	sw.crews[0] = first
	defer sw.free()
	for _, w := range sw.members {
		w.later = &seeds{levels: map[int]*[buckets][]page{}, pool: sw.pool}
	}
	first.start()
	first.exhaust(first.layer)
	for level := sw.nextLevel(); level > 0 && s.running(); level = sw.nextLevel() {
		sw.searchLevel(sw.collect(level))
	}
}

func (sw *sweep) free() {
	sw.pool.pages.Free()
	for _, c := range sw.crews[1:] {
		if c != nil {
			c.set.free()
		}
	}
}

// nextLevel is the lowest that has seeds, or 0.
func (sw *sweep) nextLevel() (lowest int) {
	for _, w := range sw.members {
		for level := range w.later.levels {
			if lowest == 0 || level < lowest {
				lowest = level
			}
		}
	}
	return lowest
}

// collect takes a level's seeds from the workers, largest class first.
func (sw *sweep) collect(level int) (jobs []job) {
	for bucket := range buckets {
		j := job{class: class{level, bucket}}
		for _, w := range sw.members {
			if pages := w.later.levels[level]; pages != nil {
				j.pages = append(j.pages, pages[bucket]...)
			}
		}
		for _, p := range j.pages {
			j.seeds += len(p) / (sw.in.width + 2)
		}
		if j.seeds > 0 {
			jobs = append(jobs, j)
		}
	}
	for _, w := range sw.members {
		delete(w.later.levels, level)
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return b.seeds - a.seeds })
	return jobs
}

// searchLevel gives each class to one worker, which then shares nothing, unless
// the class is so large a part of what is left that the others would stand idle.
func (sw *sweep) searchLevel(jobs []job) {
	left := 0
	for _, j := range jobs {
		left += j.seeds
	}
	for len(jobs) > 0 && jobs[0].seeds*4*sw.workers > left*5 {
		sw.searchClass(sw.crews[0], sw.members, jobs[0])
		left, jobs = left-jobs[0].seeds, jobs[1:]
	}
	if len(jobs) == 0 {
		return
	}
	var next atomic.Int64
	together(sw.members[:min(len(sw.members), len(jobs))], func(w *worker) {
		own := slices.Index(sw.members, w)
		if sw.crews[own] == nil {
			sw.crews[own] = &crew{search: sw.search, set: newVisited(sw.in.width, sw.meter, false)}
		}
		for i := int(next.Add(1)) - 1; i < len(jobs); i = int(next.Add(1)) - 1 {
			sw.searchClass(sw.crews[own], sw.members[own:own+1], jobs[i])
		}
	})
}

func (sw *sweep) searchClass(c *crew, members []*worker, j job) {
	if !sw.running() {
		return
	}
	if c.members = members; c.set.parents == nil {
		c.expanded = 1
		c.set.reset(min(j.seeds*int(sw.yield.Load())/16, 1<<22))
	}
	for _, w := range members {
		w.later.from = j.class
		clear(w.later.near[:])
	}
	width := sw.in.width
	c.each(len(j.pages)*pageSeeds, func(w *worker, first, end id) {
		for _, p := range j.pages[first/pageSeeds : end/pageSeeds] {
			for ; len(p) > 0; p = p[width+2:] {
				w.offer(p[:width], origin{p[width], sleepSet(p[width+1])})
			}
		}
	})
	sw.pool.put(j.pages)
	c.exhaust(c.layer)
	sw.yield.Store(16 * c.set.top.Load() / int64(j.seeds))
}

type pagePool struct {
	mu    intern.SpinLock
	size  int
	pages *offheap.Array[id]
	used  int
	spare []page
}

func newPagePool(seedSize int, meter *Meter) *pagePool {
	return &pagePool{size: seedSize * pageSeeds, pages: offheap.New[id](meter.Reservation())}
}

func (p *pagePool) get() page {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.spare); n > 0 {
		reused := p.spare[n-1]
		p.spare = p.spare[:n-1]
		return reused[:0]
	}
	p.used += p.size
	p.pages.Grow(p.used)
	return p.pages.Items[p.used-p.size : p.used-p.size : p.used]
}

func (p *pagePool) put(pages []page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare = append(p.spare, pages...)
}
