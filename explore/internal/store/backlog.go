package store

import (
	"github.com/dmxcheck/dmxcheck/explore/internal/intern"
	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
)

// Requests made, exits, clocks and faults only ever add up. So states fall into classes,
// by those counts, that a run never returns to.

// A Class names states by their counts: Level is the sum, and Bucket a hash of them.
// Classes of one level cannot reach each other.
type Class struct{ Level, Bucket int }

const buckets = 1 << 9

// PageSize is how many states fit in a [Page].
const PageSize = 64

// A Page holds states, each followed by its [Origin].
type Page []ID

// Len is the number of states in a page, given their width.
func (p Page) Len(width int) int { return len(p) / (width + 2) }

// At returns one of the states.
func (p Page) At(i, width int) ([]ID, Origin) {
	p = p[i*(width+2):]
	return p[:width], Origin{p[width], p[width+1]}
}

type level [buckets][]Page

// A Backlog has the states by which one worker's steps have entered later classes.
type Backlog struct {
	pool   *PagePool
	from   Class
	levels map[int]*level
	// near saves looking up the levels that most steps lead to.
	near [32]struct {
		gain  uint32
		level *level
	}
	// added counts the pages taken since the last compaction, and kept those that it left.
	added, kept int
}

// Enter says which class the steps that follow are taken from.
func (b *Backlog) Enter(class Class) {
	b.from = class
	clear(b.near[:])
}

// Add makes room for a state, after a step that raised the level and shifted the bucket.
// The caller fills it in, and ends with [SetOrigin].
func (b *Backlog) Add(gain uint32, shift uint16) []ID {
	near := &b.near[(gain+gain>>7&^7)%uint32(len(b.near))]
	if near.gain != gain {
		near.gain, near.level = gain, b.level(b.from.Level+int(gain))
	}
	pages := &near.level[(b.from.Bucket+int(shift))%buckets]
	if n := len(*pages); n == 0 || len((*pages)[n-1]) == cap((*pages)[n-1]) {
		*pages = append(*pages, b.pool.get())
		b.added++
	}
	last := &(*pages)[len(*pages)-1]
	end := len(*last)
	*last = (*last)[:end+b.pool.width+2]
	return (*last)[end:]
}

// SetOrigin completes what [Backlog.Add] returned.
func SetOrigin(room []ID, o Origin) { room[len(room)-2], room[len(room)-1] = o.From, o.Sleep }

func (b *Backlog) level(number int) *level {
	if b.levels[number] == nil {
		b.levels[number] = new(level)
	}
	return b.levels[number]
}

// Lowest is the lowest level that has states, or 0.
func (b *Backlog) Lowest() (lowest int) {
	for number := range b.levels {
		if lowest == 0 || number < lowest {
			lowest = number
		}
	}
	return lowest
}

// Take removes a level, and returns its pages by bucket.
func (b *Backlog) Take(number int) [][]Page {
	taken := b.levels[number]
	if taken == nil {
		return nil
	}
	delete(b.levels, number)
	return taken[:]
}

// Compact drops the states that are in the backlog twice, if it has doubled since the
// last time and has grown by some number of states. That pays after crashes, each of
// which takes many states to the same one.
func (b *Backlog) Compact(growth int) {
	if b.added < max(b.kept, growth/PageSize) {
		return
	}
	seen := NewSet(Layout{Width: b.pool.width}, b.pool.meter)
	defer seen.Free()
	b.added, b.kept = 0, 0
	for _, level := range b.levels {
		for bucket, pages := range level {
			if len(pages) > 1 {
				level[bucket] = b.withoutRepeats(pages, seen)
				b.kept += len(level[bucket])
			}
		}
	}
}

// withoutRepeats moves the first copy of each state towards the front of the pages.
func (b *Backlog) withoutRepeats(pages []Page, seen *Set) []Page {
	seen.Reset(0)
	writer, batch := seen.NewWriter(1), NewBatch(b.pool.width)
	size, kept := b.pool.width+2, 0
	for _, page := range pages {
		batch.Clear()
		for i := range page.Len(b.pool.width) {
			state, origin := page.At(i, b.pool.width)
			Copy(batch.Next(), state)
			batch.Push(origin)
		}
		next, _ := writer.Insert(batch)
		for i, number := range batch.Numbers() {
			if number == next {
				copy(pages[kept/PageSize][kept%PageSize*size:][:size], page[i*size:])
				kept++
				next++
			}
		}
	}
	last := (kept - 1) / PageSize
	pages[last] = pages[last][:(kept-last*PageSize)*size]
	b.pool.Put(pages[last+1:])
	return pages[:last+1]
}

// A PagePool has the memory of the backlogs of one search.
type PagePool struct {
	meter *limits.Meter
	width int

	mu    intern.SpinLock
	words *offheap.Array[ID]
	used  int
	spare []Page
}

// NewPagePool returns a pool for states of some width. It must be freed.
func NewPagePool(width int, meter *limits.Meter) *PagePool {
	return &PagePool{meter: meter, width: width, words: offheap.New[ID](meter.Reservation())}
}

// Free returns the memory to the system.
func (p *PagePool) Free() { p.words.Free() }

// NewBacklog returns an empty one.
func (p *PagePool) NewBacklog() *Backlog { return &Backlog{pool: p, levels: map[int]*level{}} }

func (p *PagePool) get() Page {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.spare); n > 0 {
		reused := p.spare[n-1]
		p.spare = p.spare[:n-1]
		return reused[:0]
	}
	start := p.used
	p.used += (p.width + 2) * PageSize
	p.words.Grow(p.used)
	return p.words.Items[start:start:p.used]
}

// Put takes back pages that have been read.
func (p *PagePool) Put(pages []Page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spare = append(p.spare, pages...)
}
