// Package contention is what the benchmarks of running locks share: clients that take a
// lock as fast as they can, and ratios of runs that are made in turn.
package contention

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Contend takes a lock and gives it back, from one time until another, and returns when it
// was inside. The times are in nanoseconds since 1970, so that processes can compare them.
func Contend(lock sync.Locker, from, until time.Time) []int64 {
	entries := make([]int64, 0, 1<<18)
	time.Sleep(time.Until(from))
	for {
		lock.Lock()
		now := time.Now().UnixNano()
		lock.Unlock()
		if now > until.UnixNano() {
			return entries
		}
		entries = append(entries, now)
	}
}

// A Rate is what some clients did in a second.
type Rate struct {
	// HandOvers are the entries of a client that was not the one before.
	Entries, HandOvers float64
}

// RateOf takes what [Contend] returned to each client.
func RateOf(clients [][]int64, length time.Duration) Rate {
	type entry struct {
		time   int64
		client int
	}
	var all []entry
	for client, times := range clients {
		for _, at := range times {
			all = append(all, entry{at, client})
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return cmp.Compare(a.time, b.time) })
	handOvers := 0
	for i := 1; i < len(all); i++ {
		if all[i].client != all[i-1].client {
			handOvers++
		}
	}
	return Rate{float64(len(all)) / length.Seconds(), float64(handOvers) / length.Seconds()}
}

// A Lock is one of those that are compared.
type Lock struct {
	Name string
	Run  func() (Rate, error)
	// Rates has one for each time that it has been run.
	Rates []Rate
}

// RunInTurn runs each lock once, and then each again, so that a machine whose speed
// drifts treats them alike.
func RunInTurn(locks []*Lock, runs int) error {
	for range runs {
		for _, lock := range locks {
			rate, err := lock.Run()
			if err != nil {
				return fmt.Errorf("%s: %w", lock.Name, err)
			}
			lock.Rates = append(lock.Rates, rate)
		}
	}
	return nil
}

// HandOvers is a measure for [Lock.Median] and [Lock.Ratio].
func HandOvers(r Rate) float64 { return r.HandOvers }

// Entries is the measure that also counts a client that takes the lock twice running.
func Entries(r Rate) float64 { return r.Entries }

// Median is that of the lock's runs.
func (l *Lock) Median(measure func(Rate) float64) float64 {
	var values []float64
	for _, rate := range l.Rates {
		values = append(values, measure(rate))
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// Ratio gives the median and the range of the lock's rate over another's, run by run.
func (l *Lock) Ratio(other *Lock, measure func(Rate) float64) string {
	var ratios []float64
	for i, rate := range l.Rates {
		ratios = append(ratios, measure(rate)/measure(other.Rates[i]))
	}
	slices.Sort(ratios)
	return fmt.Sprintf("%.2f (%.2f to %.2f)", ratios[len(ratios)/2], ratios[0], ratios[len(ratios)-1])
}
