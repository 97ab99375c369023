package store

import (
	"slices"
	"sync/atomic"
	"unsafe"
)

// Zones compares the last words of states that are otherwise equal. A state whose zone
// lies within that of a visited one can do nothing new, so it counts as visited.
// Writers to a set with Zones must take turns.
type Zones interface {
	Includes(outer, inner ID) bool
	// Merge returns a zone that may stand for both, or 0 if they must stay apart.
	Merge(old, added ID) ID
}

func (s *Set) hashWithoutZones(states []ID, hashes []uint64) {
	for i := range hashes {
		var h uint64
		for _, word := range states[i*s.width:][:s.width-1] {
			h = mix(h, uint64(word))
		}
		hashes[i] = h * finalFactor
	}
}

// zoneOf is atomic because a writer may widen a zone while others look.
func (s *Set) zoneOf(number ID) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&s.State(number)[s.width-1]))
}

// alike calls visit with each state that differs from one in its zone at most, until
// that returns false. It returns where in the table it stopped.
func (s *Set) alike(state []ID, hash uint64, visit func(number ID) bool) (at uint64) {
	table, mask := s.table.Items, uint64(s.size-1)
	untimed := state[:s.width-1]
	for at = hash >> (s.shift & 63); ; at = (at + 1) & mask {
		entry := table[at].Load()
		if entry == 0 {
			return at
		}
		number := entry ^ uint32(hash&^mask)
		if uint64(number) <= mask && slices.Equal(s.State(number)[:len(untimed)], untimed) && !visit(number) {
			return at
		}
	}
}

// findCover returns a state that includes the given one, or 0.
func (s *Set) findCover(state []ID, hash uint64) (cover ID) {
	s.alike(state, hash, func(number ID) bool {
		if s.zones.Includes(s.zoneOf(number).Load(), state[s.width-1]) {
			cover = number
		}
		return cover == 0
	})
	return cover
}

func (w *Writer) insertZoned(b *Batch, from, to int) {
	for i := from; i < to; i++ {
		if !b.lookedUp || b.numbers[i] == 0 {
			b.numbers[i] = w.insertOneZoned(b.state(i), b.hashes[i], b.origins[i])
		}
	}
}

func (w *Writer) insertOneZoned(state []ID, hash uint64, origin Origin) ID {
	s, zone := w.set, state[len(state)-1]
	var cover ID
	others := make([]ID, 0, 16)
	at := s.alike(state, hash, func(number ID) bool {
		if s.zones.Includes(s.zoneOf(number).Load(), zone) {
			cover = number
		}
		others = append(others, number)
		return cover == 0
	})
	if cover != 0 {
		return cover
	}
	slices.Sort(others)
	for _, number := range slices.Backward(others) {
		merged := s.zones.Merge(s.zoneOf(number).Load(), zone)
		if merged == 0 {
			continue
		}
		// A state that is still in the queue is as deep as the new one, and can give way to it.
		if number >= s.queued {
			s.zoneOf(number).Store(merged)
			s.setOrigin(number, origin)
			return number
		}
		zone = merged
		w.Repeats++
		break
	}
	number := w.next
	w.next++
	Copy(s.State(number), state)
	s.zoneOf(number).Store(zone)
	s.setOrigin(number, origin)
	s.table.Items[at].Store(uint32(hash&^uint64(s.size-1)) | number)
	return number
}
