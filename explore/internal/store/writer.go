package store

import "unsafe"

// A racing writer takes a block of numbers at a time, and leaves the end of each unused.
// Blocks grow with the set, to keep that waste small.
const (
	leastBlock = 512
	mostBlock  = 16384
)

// A Writer is one worker's way to add states to a [Set].
type Writer struct {
	set *Set
	// racers is the number of writers that may insert at the same time.
	racers int
	// next and end are the numbers that this writer may hand out.
	next, end ID
	// Repeats counts the states that were added again with a wider zone.
	Repeats int64
}

// NewWriter returns one of several writers that race. A writer that is alone, or that
// takes turns with the others, has 1 for their count, and leaves no number unused.
func (s *Set) NewWriter(racers int) Writer { return Writer{set: s, racers: racers} }

// Begin and [Writer.Pause] bracket a racing writer's inserts. The set can grow only
// while the others pause.
func (w *Writer) Begin() {
	if w.racers > 1 {
		w.set.growing.RLock()
	}
}

// Pause ends what [Writer.Begin] began.
func (w *Writer) Pause() {
	if w.racers > 1 {
		w.set.growing.RUnlock()
	}
}

// Insert adds the states of a batch that are new, and returns the range of their numbers.
// A racing writer's batch must not have grown.
func (w *Writer) Insert(b *Batch) (first, end ID) {
	s := w.set
	if w.racers > 1 {
		w.takeBlock(b.count)
	} else {
		w.takeRest(b.count)
	}
	first = w.next
	for from := 0; from < b.count; from += BatchSize {
		to := min(from+BatchSize, b.count)
		if !b.lookedUp {
			s.hash(b.states[from*s.width:], b.hashes[from:to])
		}
		if s.zones != nil {
			w.insertZoned(b, from, to)
		} else {
			w.insert(b, from, to)
		}
	}
	if w.racers == 1 {
		s.end.Store(int64(w.next))
	}
	return first, w.next
}

// insert is the hottest loop of a search, so it keeps all that it needs in variables.
func (w *Writer) insert(b *Batch, from, to int) {
	s, words := w.set, w.set.width/2
	table, mask := s.table.Items[:s.size], uint64(s.size-1)
	known, batch := inPairs(s.states.Items), inPairs(b.states)
	shift, next := s.shift&63, w.next
	// Others read the table only if they race, or look up their batches ahead of their turn.
	private := w.racers == 1 && !b.lookedUp
	numbers, origins := b.numbers[from:to], b.origins[from:to]
	for i, hash := range b.hashes[from:to] {
		if b.lookedUp && numbers[i] != 0 {
			continue
		}
		state, tag := batch[(from+i)*words:][:words], uint32(hash&^mask)
		for at := hash >> shift; ; at = (at + 1) & mask {
			entry := table[at].Load()
			if entry != 0 {
				number := entry ^ tag
				if uint64(number) <= mask && sameWords(known[int(number)*words:], state) {
					numbers[i] = number
					break
				}
				continue
			}
			copyWords(known[int(next)*words:], state)
			if private {
				*(*uint32)(unsafe.Pointer(&table[at])) = tag | next
			} else if !table[at].CompareAndSwap(0, tag|next) {
				s.State(next)[0] = 0
				at-- // look at what the winner put here
				continue
			}
			s.setOrigin(next, origins[i])
			numbers[i] = next
			next++
			break
		}
	}
	w.next = next
}

// takeRest makes room for a batch at the end of the set.
func (w *Writer) takeRest(count int) {
	s := w.set
	if s.crowded(count) {
		s.grow(count)
	}
	w.next = s.End()
	s.reserve(int(w.next) + count)
}

// takeBlock makes room for a batch among numbers that are this writer's alone.
func (w *Writer) takeBlock(count int) {
	s := w.set
	if w.next+ID(count) <= w.end {
		return
	}
	blockSize := min(max(int(s.End())/128/w.racers, leastBlock), mostBlock)
	if slack := w.racers * blockSize; s.crowded(slack) {
		w.growPaused(slack)
	}
	end := int(s.end.Add(int64(blockSize)))
	s.reserve(end)
	w.next, w.end = ID(end-blockSize), ID(end)
	clear(s.States(w.next, w.end))
}

func (w *Writer) growPaused(more int) {
	w.Pause()
	defer w.Begin()
	w.set.grow(more)
}
