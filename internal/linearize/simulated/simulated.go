// Package simulated has porcupine judge a run of the checker, as its clients saw it.
package simulated

import (
	"context"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/dmxcheck/dmxcheck/internal/linearize"
)

// An Action is something a client does in a simulated run.
type Action uint8

// The actions, in the order in which a client goes through them.
const (
	AcquireCalled   Action = iota
	AcquireReturned        // the client holds the lock
	CounterRead            // it saw Value in a shared counter that starts at 0
	CounterWritten         // it stored Value, which should be one more
	Released               // called and returned in one step
	Crashed                // its hold, if any, ends, and what it began is dropped
)

// An Event is one action of one client.
type Event struct {
	Client int
	Action Action
	Value  int  // for CounterRead and CounterWritten
	Shared bool // for the calls on the lock
}

// Check judges a simulated run, given as the events of all clients in the
// order in which they happened. The calls must be linearizable as an owned lock
// with so many permits, and each read with its write as one increment of the counter. The run
// may stop anywhere. The error is nil if both hold, and else says what broke.
//
// It panics if a client completes an acquire that it did not call, or writes
// without having read: that is a mistake of the simulator.
func Check(run []Event, permits int) error {
	calls, increments := splitRun(run)
	slices.SortFunc(calls, func(a, b linearize.Call) int { return a.Invoke.Compare(b.Invoke) })
	offence, err := linearize.Check(context.Background(), linearize.Rules{Permits: permits}, calls)
	if err != nil {
		panic(err) // without leases or unsure calls there is only one order to try
	}
	if offence == nil {
		return checkCounter(increments)
	}
	client := offence.Call.Process
	if offence.Fault == linearize.NotHeld {
		return fmt.Errorf("client %d released the lock without holding it", client)
	}
	return fmt.Errorf("client %d acquired the lock while client %d held it", client, offence.Obstacles[0].Call.Process)
}

func call(e Event, kind linearize.Kind, from, to int) linearize.Call {
	return linearize.Call{
		Process: e.Client, Kind: kind, Shared: e.Shared,
		Invoke: linearize.Moment{Order: from}, Return: linearize.Moment{Order: to},
	}
}

// An access is a read of the counter, and the write that followed, if any.
type access struct {
	read, written int
	wrote         bool
}

// splitRun returns the calls on the lock, and the accesses in order of reading.
// Event i spans the times 2i to 2i+1.
func splitRun(run []Event) (calls []linearize.Call, accesses []porcupine.Operation) {
	type client struct {
		waiting, holding, reading bool
		called, access            int
	}
	clients := map[int]client{}
	for i, e := range run {
		c := clients[e.Client]
		if e.Action == AcquireReturned && !c.waiting || e.Action == CounterWritten && !c.reading {
			panic(fmt.Sprintf("simulated: event %d completes what client %d did not begin", i, e.Client))
		}
		switch e.Action {
		case AcquireCalled:
			c.waiting, c.called = true, 2*i
		case AcquireReturned:
			c.waiting, c.holding = false, true
			calls = append(calls, call(e, linearize.Acquire, c.called, 2*i+1))
		case CounterRead:
			c.reading, c.access = true, len(accesses)
			accesses = append(accesses, porcupine.Operation{
				ClientId: e.Client, Input: &access{read: e.Value}, Call: int64(2 * i), Return: int64(2*i + 1),
			})
		case CounterWritten:
			op := &accesses[c.access]
			a := op.Input.(*access)
			a.wrote, a.written = true, e.Value
			op.Return = int64(2*i + 1)
			c.reading = false
		case Released, Crashed:
			if c.holding || e.Action == Released {
				calls = append(calls, call(e, linearize.Release, 2*i, 2*i+1))
			}
			c.holding = false
			if e.Action == Crashed {
				c = client{}
			}
		}
		clients[e.Client] = c
	}
	return calls, accesses
}

// minBatch is the fewest accesses that are worth a call of porcupine.
const minBatch = 32

// checkCounter cuts where no access is open: there the counter must equal the
// number of writes so far, whatever their order.
func checkCounter(accesses []porcupine.Operation) error {
	var start, before, writes int
	var latest int64
	counter := porcupine.Model{
		Init: func() any { return before },
		Step: func(state, input, _ any) (bool, any) {
			a := input.(*access)
			if a.wrote {
				return a.read == state && a.written == a.read+1, a.written
			}
			return a.read == state, state
		},
	}
	for i, op := range accesses {
		latest = max(latest, op.Return)
		if op.Input.(*access).wrote {
			writes++
		}
		if i+1 < len(accesses) && (i-start < minBatch || accesses[i+1].Call < latest) {
			continue
		}
		if !porcupine.CheckOperations(counter, accesses[start:i+1]) {
			return fmt.Errorf("no order of increments explains the first %d reads of the counter and their writes", i+1)
		}
		start, before = i+1, writes
	}
	return nil
}
