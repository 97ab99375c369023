package system

import "slices"

// runBatch is how many values of a kind a [World] allocates at once. One that is
// kept keeps its whole batch alive, so a lone [Stepper], whose results an explorer
// stores, allocates each by itself.
const runBatch = 32

// A stock hands out zero values that nothing else refers to.
type stock[T any] []T

func (s *stock[T]) take(count, batch int) []T {
	if len(*s) < count {
		*s = make([]T, count*max(batch, 1))
	}
	taken := (*s)[:count:count]
	*s = (*s)[count:]
	return taken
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

func emptyAll[T any](channels [][]T) {
	for i := range channels {
		channels[i] = channels[i][:0]
	}
}

func cloneChannels[T any](channels [][]T) [][]T {
	cloned, all := make([][]T, len(channels)), slices.Concat(channels...)
	for i, channel := range channels {
		cloned[i], all = all[:len(channel):len(channel)], all[len(channel):]
	}
	return cloned
}
