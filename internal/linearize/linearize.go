// Package linearize decides whether the calls on one lock are linearizable.
//
// If only holders may release, the calls of each process say for how long it must have held the lock (holds.go), and
// porcupine looks for an order in which those holds can have been granted (grants.go). If anyone may release, the
// lock is a counter (anonymous.go). Writes concern the resource behind the lock, and are judged apart (writes.go).
package linearize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"
)

// Rules say what a lock allows. Fenced and Reentrant need one permit, and Anonymous goes with neither.
type Rules struct {
	Anonymous bool          // anyone may release
	Reentrant bool          // the holder may acquire again
	Fenced    bool          // the fences of exclusive acquires must grow
	Permits   int           // how many may hold the lock exclusively; one if zero
	Skew      time.Duration // how long after its recorded return a call may have taken effect
}

// A Moment is a time in nanoseconds. Order tells apart events that have the same time, or none.
type Moment struct {
	Time  int64
	Order int
}

// Never is after every other moment.
var Never = Moment{math.MaxInt64, math.MaxInt}

// beginning is before every other moment.
var beginning = Moment{math.MinInt64, math.MinInt}

// Compare orders moments as [cmp.Compare] does numbers.
func (m Moment) Compare(n Moment) int {
	return cmp.Or(cmp.Compare(m.Time, n.Time), cmp.Compare(m.Order, n.Order))
}

// Before reports whether m is earlier than n.
func (m Moment) Before(n Moment) bool { return m.Compare(n) < 0 }

// Add returns the first moment of the nanosecond that is d after m.
func (m Moment) Add(d time.Duration) Moment {
	if m.Time > math.MaxInt64-int64(d) {
		return Never
	}
	return Moment{m.Time + int64(d), math.MinInt}
}

func earlier(m, n Moment) Moment {
	if m.Before(n) {
		return m
	}
	return n
}

func later(m, n Moment) Moment {
	if m.Before(n) {
		return n
	}
	return m
}

// latest allows for the skew: it is the latest that m can be on another process's clock.
func (r Rules) latest(m Moment) Moment {
	if r.Skew == 0 {
		return m
	}
	return Moment{m.Add(r.Skew).Time, math.MaxInt}
}

// A Kind is what a call asks for.
type Kind uint8

// The kinds of call.
const (
	Acquire Kind = iota
	Release
	Extend
	Write
)

// A Call is one that did, or may have, taken effect.
type Call struct {
	ID             int // for the caller's use
	Process        int
	Invoke, Return Moment // Return is Never if the outcome stayed unknown
	Fence          int64
	TTL            time.Duration // the lease that an acquire or extend gets; none if zero
	Kind           Kind
	Unsure         bool // it may have done nothing
	Shared         bool
}

// A Fault is what is wrong with a call.
type Fault uint8

// The faults.
const (
	Held       Fault = iota // it was granted the lock while others held it
	StaleFence              // it was granted a fence that is not above an earlier one
	NotHeld                 // it released or extended what it did not hold
	StaleWrite              // its write was accepted after one with a higher fence
)

// An Offence is the first call to return that cannot be explained.
type Offence struct {
	Call      *Call
	Fault     Fault
	Obstacles []Obstacle
}

// An Obstacle is an earlier call that stands in an offender's way.
type Obstacle struct {
	Call *Call
	// Lease is the call that gave the obstacle its latest lease, and Expiry the earliest that this can have ended.
	Lease  *Call
	Expiry Moment
}

// first returns the offence that returned first, and a of two that tie. Either may be nil.
func first(a, b *Offence) *Offence {
	if a == nil || b != nil && b.Call.Return.Before(a.Call.Return) {
		return b
	}
	return a
}

// The reasons for which there may be no verdict.
var (
	ErrTooManyOrders = errors.New("too many overlapping calls could have taken effect in too many orders")
	ErrUnsettled     = errors.New("it depends on which of one process's calls of unknown outcome took effect")
)

// A reading says what to make of unsure calls, where a process goes on after them and that leaves a choice.
type reading int

const (
	strict  reading = iota // makes one likely choice, so a pass is certain
	lenient                // allows more than any one choice would, so an offence is certain
)

// Check returns the offence among calls, which are in order of invocation, or nil if they are linearizable.
// With an error there may be an offence all the same, but perhaps not the first.
func Check(ctx context.Context, rules Rules, calls []Call) (*Offence, error) {
	rules.Permits = max(rules.Permits, 1)
	check := checkOwned
	if rules.Anonymous {
		check = checkAnonymous
	}
	offence, hadChoice, err := check(ctx, rules, calls, strict)
	if hadChoice && (offence != nil || err != nil) {
		offence, _, err = check(ctx, rules, calls, lenient)
		if offence == nil && err == nil {
			err = ErrUnsettled
		}
	}
	return first(offence, staleWrite(rules, calls)), err
}

func checkOwned(ctx context.Context, r Rules, calls []Call, how reading) (_ *Offence, hadChoice bool, _ error) {
	account := newAccount(r, calls, how)
	offence, err := orderGrants(ctx, r, account.holds)
	return first(offence, account.offence), account.hadChoice, err
}
