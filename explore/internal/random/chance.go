package random

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// A seed must give the same runs on every machine, so all that is drawn here is
// in whole numbers: floating point may round differently from one to the next.

func oneOf[T any](rng *rand.Rand, items []T) T {
	if len(items) == 1 {
		return items[0]
	}
	return items[rng.IntN(len(items))]
}

func coin(rng *rand.Rand) bool { return rng.Uint64()&1 == 0 }

// anyScale draws from 1 to limit, each power of two as often as the next.
func anyScale(rng *rand.Rand, limit int) int {
	low := 1 << rng.IntN(bits.Len(uint(limit)))
	return low + rng.IntN(min(low, limit-low+1))
}

// never is a step that no run reaches.
const never = math.MaxInt

// delay draws a wait of about mean steps; any from none to twice that may come.
func delay(rng *rand.Rand, mean int) int { return rng.IntN(2*mean + 1) }
