package store

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
)

// maxStates is the most that one Set can number.
const maxStates = 1 << 31

// A Layout says what a [Set] keeps.
type Layout struct {
	// Width is the number of IDs in a state.
	Width int
	// Sleeps and Parents keep the two halves of each state's [Origin].
	Sleeps, Parents bool
	// Zones, unless nil, compares states that differ only in their last word.
	Zones Zones
}

// A Set keeps whole states, numbered from 1 in the order found, so that it is also the
// queue of a breadth-first search. Where writers race to fill it, some numbers stay
// unused; their states begin with a zero.
type Set struct {
	meter *limits.Meter
	width int
	zones Zones

	states  *offheap.Array[ID]
	sleeps  *offheap.Array[uint32]
	parents *offheap.Array[ID]

	// table has, in open addressing, a state's number in the low bits of an entry
	// and more of its hash in the rest.
	table *offheap.Array[atomic.Uint32]
	size  int
	shift uint
	// growing is held for reading by all who use the table while others do.
	growing sync.RWMutex

	// queued is the first state that no worker may be expanding.
	queued ID

	_   [64]byte
	end atomic.Int64
	_   [64]byte
}

// NewSet returns an empty Set, which must be freed.
func NewSet(layout Layout, meter *limits.Meter) *Set {
	size := meter.Reservation()
	s := &Set{meter: meter, width: layout.Width, zones: layout.Zones}
	s.states = offheap.New[ID](size)
	s.table = offheap.New[atomic.Uint32](size)
	if layout.Sleeps {
		s.sleeps = offheap.New[uint32](size)
	}
	if layout.Parents {
		s.parents = offheap.New[ID](size)
	}
	s.Reset(0)
	return s
}

// Free returns the memory to the system.
func (s *Set) Free() {
	s.states.Free()
	s.sleeps.Free()
	s.parents.Free()
	s.table.Free()
}

// Reset empties the set, and sizes it for about as many states as expected.
func (s *Set) Reset(expected int) {
	s.end.Store(1)
	s.queued = 1
	s.resize(1 << bits.Len(uint(max(expected+expected/2, 2*BatchSize))))
}

// ForgetSleeps gives back the memory of the sleep sets, which a complete search no longer
// needs. The set must be reset before it is added to again.
func (s *Set) ForgetSleeps() {
	if s.sleeps != nil {
		s.sleeps.Free()
		s.sleeps = offheap.New[uint32](s.meter.Reservation())
	}
}

// End is the first number that has not been handed out.
func (s *Set) End() ID { return ID(s.end.Load()) }

// NextLayer returns the states that have been added since it was last called.
func (s *Set) NextLayer() (first, end ID) {
	first, s.queued = s.queued, s.End()
	return first, s.queued
}

// State returns the one with a number.
func (s *Set) State(number ID) []ID { return s.states.Items[int(number)*s.width:][:s.width] }

// States returns the words of consecutive states.
func (s *Set) States(first, end ID) []ID {
	return s.states.Items[int(first)*s.width : int(end)*s.width]
}

// Sleep is the sleep set of a state, or 0 if those are not kept.
func (s *Set) Sleep(number ID) uint32 {
	if s.sleeps == nil {
		return 0
	}
	return s.sleeps.Items[number]
}

// PathTo lists the states from the initial one to the given one. It needs parents.
func (s *Set) PathTo(number ID) (path [][]ID) {
	for ; number != 0; number = s.parents.Items[number] {
		path = append(path, s.State(number))
	}
	slices.Reverse(path)
	return path
}

// Find sets the numbers of a batch, to 0 for the states that are new. It may run
// while a [Writer] takes its turn.
func (s *Set) Find(b *Batch) {
	s.growing.RLock()
	defer s.growing.RUnlock()
	s.FindAtRest(b)
}

// FindAtRest is [Set.Find] for a set that nobody is adding to.
func (s *Set) FindAtRest(b *Batch) {
	b.lookedUp = true
	for first := 0; first < b.count; first += BatchSize {
		end := min(first+BatchSize, b.count)
		s.hash(b.states[first*s.width:], b.hashes[first:end])
		for i := first; i < end; i++ {
			if s.zones != nil {
				b.numbers[i] = s.findCover(b.state(i), b.hashes[i])
			} else {
				b.numbers[i] = s.find(b.state(i), b.hashes[i])
			}
		}
	}
}

func (s *Set) find(state []ID, hash uint64) ID {
	table, mask := s.table.Items, uint64(s.size-1)
	for at := hash >> (s.shift & 63); ; at = (at + 1) & mask {
		entry := table[at].Load()
		if entry == 0 {
			return 0
		}
		number := entry ^ uint32(hash&^mask)
		if uint64(number) <= mask && sameWords(inPairs(s.State(number)), inPairs(state)) {
			return number
		}
	}
}

// reserve backs the states below a number with memory.
func (s *Set) reserve(end int) {
	s.states.Grow(end * s.width)
	if s.sleeps != nil {
		s.sleeps.Grow(end)
	}
	if s.parents != nil {
		s.parents.Grow(end)
	}
}

func (s *Set) setOrigin(number ID, o Origin) {
	if s.sleeps != nil {
		s.sleeps.Items[number] = o.Sleep
	}
	if s.parents != nil {
		s.parents.Items[number] = o.From
	}
}

// crowded reports whether the table must grow before it takes more states.
func (s *Set) crowded(more int) bool { return int(s.end.Load())+more > s.size/8*5 }

// grow makes room for more states. The old table is not needed: the states are
// entered again from their own array.
func (s *Set) grow(more int) {
	s.growing.Lock()
	defer s.growing.Unlock()
	if !s.crowded(more) {
		return
	}
	if s.end.Load()+int64(more) > maxStates {
		limits.Halt(limits.ErrMemory)
	}
	for size := s.size; s.crowded(more); size *= 2 {
		if size < 1<<20 {
			size *= 2
		}
		s.resize(2 * size)
	}
	table, mask := s.entries(), uint64(s.size-1)
	var hashes [BatchSize]uint64
	for first, end := 1, int(s.end.Load()); first < end; first += BatchSize {
		if first%(1<<20) < BatchSize {
			s.meter.Require(0)
		}
		batch := hashes[:min(BatchSize, end-first)]
		s.hash(s.states.Items[first*s.width:], batch)
		for i, h := range batch {
			if s.states.Items[(first+i)*s.width] == 0 {
				continue
			}
			at := h >> s.shift
			for table[at] != 0 {
				at = (at + 1) & mask
			}
			table[at] = uint32(h&^mask) | uint32(first+i)
		}
	}
}

func (s *Set) resize(size int) {
	dirty := min(size, int(s.table.Backed()/4))
	if size > dirty && size > 1<<18 {
		s.meter.Require(4 * int64(size-dirty))
	}
	s.table.Grow(size)
	clear(s.table.Items[:dirty])
	s.size, s.shift = size, uint(64-bits.TrailingZeros(uint(size)))
}

// entries is the table, for a writer that has it to itself.
func (s *Set) entries() []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&s.table.Items[0])), s.size)
}

// hash hashes consecutive states, and touches the entries where they belong.
// Those loads depend on nothing, so their cache misses overlap.
func (s *Set) hash(states []ID, hashes []uint64) {
	all, words := inPairs(states[:len(hashes)*s.width]), s.width/2
	switch {
	case s.zones != nil:
		s.hashWithoutZones(states, hashes)
	case words == 2:
		for i := range hashes {
			hashes[i] = mix(mix(0, all[2*i]), all[2*i+1]) * finalFactor
		}
	default:
		for i := range hashes {
			var h uint64
			for _, word := range all[i*words:][:words] {
				h = mix(h, word)
			}
			hashes[i] = h * finalFactor
		}
	}
	table, shift := s.table.Items, s.shift&63
	for _, h := range hashes {
		table[h>>shift].Load()
	}
}

const finalFactor = 0xd6e8feb86659fd93

func mix(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return high ^ low
}
