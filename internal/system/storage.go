package system

import (
	"iter"
	"slices"
	"unsafe"
)

// runBatch is how many values of a kind a [World] allocates at once. One that is
// kept keeps its whole batch alive, so a lone [Stepper], whose results an explorer
// stores, allocates each by itself.
const runBatch = 32

// [World.Recycle] keeps memory for the first steps of a run: for so many, but no more bytes of
// a kind than fit in a cache.
const (
	recycledSteps = 1024
	recycledBytes = 256 << 10
)

// A stock hands out values that nothing else refers to. They are zero, unless it is recycled.
type stock[T any] struct{ free, recycled []T }

func (s *stock[T]) take(count, batch int) []T {
	if len(s.free) < count {
		s.free = make([]T, count*max(batch, 1))
	}
	taken := s.free[:count:count]
	s.free = s.free[count:]
	return taken
}

// recycle hands out again what was taken first after the previous call.
func (s *stock[T]) recycle(perStep int) {
	if s.recycled == nil {
		size := max(int(unsafe.Sizeof(s.recycled[0])), 1)
		s.recycled = make([]T, min(perStep*recycledSteps, recycledBytes/size))
	}
	s.free = s.recycled
}

// without takes one item out of a channel, by moving those on its shorter side.
func without[T any](channel []T, i int) []T {
	last := len(channel) - 1
	// A short channel stays where it is, so that its room is used again.
	if last > 8 && i < last/2 {
		copy(channel[1:], channel[:i])
		return channel[1:]
	}
	if i < last {
		copy(channel[i:], channel[i+1:])
	}
	return channel[:last]
}

// busy yields the channels to each node that some message is bound for.
func busy[T any](channels [][]T, inbound []int) iter.Seq[[][]T] {
	return func(yield func([][]T) bool) {
		size := len(inbound)
		for to, count := range inbound {
			if count > 0 && !yield(channels[to*size:][:size]) {
				return
			}
		}
	}
}

func emptyAll[T any](channels [][]T, inbound []int) {
	for inbox := range busy(channels, inbound) {
		for from := range inbox {
			inbox[from] = inbox[from][:0]
		}
	}
}

func cloneChannels[T any](channels [][]T) [][]T {
	cloned, all := make([][]T, len(channels)), slices.Concat(channels...)
	for i, channel := range channels {
		cloned[i], all = all[:len(channel):len(channel)], all[len(channel):]
	}
	return cloned
}
