package engine

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
)

// maxStates is the most that one visited set can number.
const maxStates = 1 << 31

// A visited set keeps whole states, numbered from 1 in the order found, so that it
// is also the queue of a breadth-first search. When several workers fill it, some
// numbers stay unused; their states begin with a zero.
type visited struct {
	meter *Meter
	width int

	states *offheap.Array[id]
	sleeps *offheap.Array[sleepSet]
	// parents is nil unless paths are wanted.
	parents *offheap.Array[id]

	// table has, in open addressing, a state's number in the low bits of an entry
	// and more of its hash in the rest.
	table *offheap.Array[atomic.Uint32]
	size  int
	shift uint
	// growing is held for reading by workers that share the set.
	growing sync.RWMutex

	_   [64]byte
	top atomic.Int64 // the first number that has not been handed out
	_   [64]byte
}

func newVisited(width int, meter *Meter, withParents bool) *visited {
	size := meter.Reservation()
	v := &visited{
		meter: meter, width: width,
		states: offheap.New[id](size), sleeps: offheap.New[sleepSet](size), table: offheap.New[atomic.Uint32](size),
	}
	if withParents {
		v.parents = offheap.New[id](size)
	}
	return v
}

func (v *visited) free() {
	v.states.Free()
	v.sleeps.Free()
	v.parents.Free()
	v.table.Free()
}

// reset empties the set, and sizes it for about as many states as expected.
func (v *visited) reset(expected int) {
	v.top.Store(1)
	v.resize(1 << bits.Len(uint(max(expected+expected/2, 2*batchSize))))
}

func (v *visited) state(number id) []id {
	return v.states.Items[int(number)*v.width:][:v.width]
}

// reserve backs the states below a number with memory.
func (v *visited) reserve(end int) {
	v.states.Grow(end * v.width)
	v.sleeps.Grow(end)
	if v.parents != nil {
		v.parents.Grow(end)
	}
}

// crowded reports whether the table must grow before it takes more states.
func (v *visited) crowded(more int) bool { return int(v.top.Load())+more > v.size/8*5 }

// grow makes room for more states. The old table is not needed: the states are
// entered again from their own array.
func (v *visited) grow(more int) {
	if !v.crowded(more) {
		return
	}
	if v.top.Load()+int64(more) > maxStates {
		limits.Halt(ErrMemory)
	}
	for size := v.size; v.crowded(more); size *= 2 {
		if size < 1<<20 {
			size *= 2
		}
		v.resize(2 * size)
	}
	table, mask := v.entries(), uint64(v.size-1)
	var hashes [batchSize]uint64
	for first, top := 1, int(v.top.Load()); first < top; first += batchSize {
		if first%(1<<20) < batchSize {
			v.meter.Require(0)
		}
		batch := hashes[:min(batchSize, top-first)]
		v.hashAll(v.states.Items[first*v.width:], batch)
		for i, h := range batch {
			if v.states.Items[(first+i)*v.width] == 0 {
				continue
			}
			at := h >> v.shift
			for table[at] != 0 {
				at = (at + 1) & mask
			}
			table[at] = uint32(h&^mask) | uint32(first+i)
		}
	}
}

func (v *visited) resize(size int) {
	dirty := min(size, int(v.table.Backed()/4))
	if size > dirty && size > 1<<18 {
		v.meter.Require(4 * int64(size-dirty))
	}
	v.table.Grow(size)
	clear(v.table.Items[:dirty])
	v.size, v.shift = size, uint(64-bits.TrailingZeros(uint(size)))
}

// entries is the table, for a worker that has it to itself.
func (v *visited) entries() []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&v.table.Items[0])), v.size)
}

// hashAll hashes consecutive states, and touches the entries where they belong.
// Those loads depend on nothing, so their cache misses overlap.
func (v *visited) hashAll(states []id, hashes []uint64) {
	all, words := inPairs(states[:len(hashes)*v.width]), v.width/2
	for i := range hashes {
		var h uint64
		for _, word := range all[i*words:][:words] {
			high, low := bits.Mul64(h^word, 0x9e3779b97f4a7c15)
			h = high ^ low
		}
		hashes[i] = h * 0xd6e8feb86659fd93
	}
	table, shift := v.table.Items, v.shift&63
	for _, h := range hashes {
		table[h>>shift].Load()
	}
}

// inPairs views ids two at a time.
func inPairs(ids []id) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(ids))), len(ids)/2)
}

func copyState(to, from []id) {
	target := inPairs(to)[:len(from)/2]
	for i, word := range inPairs(from) {
		target[i] = word
	}
}

func sameState(a, b []id) bool {
	var difference uint64
	other := inPairs(b)[:len(a)/2]
	for i, word := range inPairs(a) {
		difference |= word ^ other[i]
	}
	return difference == 0
}
