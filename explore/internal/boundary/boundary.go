// Package boundary finds the least value at which a property is violated, given that
// it is then violated at every greater one, and that each search is expensive.
//
// A bisection to the nanosecond would take some sixty searches, half of them proofs.
// But a counterexample is cheap to try at other values. So the search goes to the
// least value at which the latest one still works, and then tries the value just below.
// That is either the one proof that is needed, or it gives a better counterexample.
package boundary

import "slices"

// trustedGuesses is how many searches follow the counterexamples alone. After that
// every other search halves the interval, in case they improve only by a little.
const trustedGuesses = 8

// An Oracle answers for one property.
type Oracle interface {
	// Violated searches at a value. If it fails, so does [Find].
	Violated(value int64) (bool, error)
	// StillWorks guesses whether the latest counterexample is one at a lower value
	// too. A wrong guess costs time, but does not change the answer.
	StillWorks(value int64) bool
}

// Find searches from least to most, where least is not negative, and tries first
// before any other. It returns the greatest value at which the property was proved, or
// least-1. Unless there is an error or that value is most, the last search that was
// violated was at the next one.
func Find(oracle Oracle, least, first, most int64) (holds int64, err error) {
	holds = least - 1
	var fails int64
	for _, fails = range slices.Compact([]int64{first, most}) {
		violated, err := oracle.Violated(fails)
		if err != nil {
			return holds, err
		}
		if violated {
			break
		}
		holds = fails
	}
	for searches := 0; holds < fails-1; searches++ {
		value := min(leastWorking(oracle, holds, fails), fails-1)
		if searches >= trustedGuesses && searches%2 == 0 {
			value = between(holds, fails)
		}
		violated, err := oracle.Violated(value)
		switch {
		case err != nil:
			return holds, err
		case violated:
			fails = value
		default:
			holds = value
		}
	}
	return holds, nil
}

// leastWorking is the least value above holds at which the latest counterexample,
// which was found at fails, seems to work.
func leastWorking(oracle Oracle, holds, fails int64) int64 {
	for holds < fails-1 {
		middle := between(holds, fails)
		if oracle.StillWorks(middle) {
			fails = middle
		} else {
			holds = middle
		}
	}
	return fails
}

// between cannot overflow, even from -1 to the greatest int64.
func between(low, high int64) int64 { return low + 1 + (high-1-(low+1))/2 }
