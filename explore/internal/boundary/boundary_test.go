package boundary_test

import (
	"errors"
	"flag"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/explore/internal/boundary"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// A threshold is violated from a value on, and guesses that it is from another.
type threshold struct {
	from, guess  int64
	lastViolated int64
	searches     int
	// failing is the number of the search that fails, if any.
	failing int
}

var errStopped = errors.New("stopped")

func (o *threshold) Violated(value int64) (bool, error) {
	o.searches++
	if o.searches == o.failing {
		return false, errStopped
	}
	if value >= o.from {
		o.lastViolated = value
	}
	return value >= o.from, nil
}

func (o *threshold) StillWorks(value int64) bool { return value >= o.guess }

func TestWrongGuessesChangeNoAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.Int64Range(0, math.MaxInt64)
		oracle := &threshold{from: values.Draw(t, "from"), guess: values.Draw(t, "guess")}
		holds, err := boundary.Find(oracle, 0, values.Draw(t, "first"), math.MaxInt64)
		if err != nil || holds != oracle.from-1 || oracle.lastViolated != oracle.from || oracle.searches > 140 {
			t.Fatalf("holds up to %d, %v, for %+v", holds, err, oracle)
		}
	})
}

func TestARightGuessTakesFourSearches(t *testing.T) {
	oracle := &threshold{from: 5e9, guess: 5e9}
	if holds, _ := boundary.Find(oracle, 0, 0, math.MaxInt64); holds != 5e9-1 || oracle.searches != 4 {
		t.Errorf("holds up to %d after %d searches", holds, oracle.searches)
	}
}

func TestAFailedSearchProvesNothing(t *testing.T) {
	for failing := 1; failing <= 3; failing++ {
		holds, err := boundary.Find(&threshold{from: 7, guess: 7, failing: failing}, 1, 100, 100)
		if holds != 0 || !errors.Is(err, errStopped) {
			t.Errorf("search %d fails, but it holds up to %d: %v", failing, holds, err)
		}
	}
}
