package simulated

import (
	"fmt"
	"strings"
	"testing"
)

// queueRun has every client ask at once, and then serves them in turn.
func queueRun(clients, rounds int) (run []Event) {
	for round := range rounds {
		for c := range clients {
			run = append(run, Event{c, AcquireCalled, 0, false})
		}
		for i := range clients {
			c, count := clients-1-i, round*clients+i
			run = append(run, Event{c, AcquireReturned, 0, false}, Event{c, CounterRead, count, false},
				Event{c, CounterWritten, count + 1, false}, Event{c, Released, 0, false})
		}
	}
	return run
}

func TestCheck(t *testing.T) {
	// After a long good run, client 0 holds the lock and has read 128.
	start := append(queueRun(64, 2), Event{0, AcquireCalled, 0, false}, Event{1, AcquireCalled, 0, false},
		Event{0, AcquireReturned, 0, false}, Event{0, CounterRead, 128, false})
	for _, c := range []struct {
		rest []Event
		want string
	}{
		{nil, "<nil>"},
		{[]Event{{0, Crashed, 0, false}, {1, AcquireReturned, 0, false},
			{1, CounterRead, 128, false}, {1, CounterWritten, 129, false}}, "<nil>"},
		{[]Event{{1, Crashed, 0, false}, {0, Released, 0, false}, {0, Crashed, 0, false}}, "<nil>"},
		{[]Event{{1, AcquireReturned, 0, false}}, "client 1 acquired the lock while client 0 held it"},
		{[]Event{{1, Released, 0, false}}, "client 1 released the lock without"},
		{[]Event{{1, CounterRead, 128, false}, {1, CounterWritten, 129, false},
			{0, CounterWritten, 129, false}}, "no order of increments"},
		{[]Event{{0, CounterWritten, 129, false}, {0, CounterRead, 128, false}}, "no order of increments"},
		{[]Event{{0, CounterWritten, 130, false}}, "no order of increments"},
	} {
		if got := fmt.Sprint(Check(append(start, c.rest...), 1)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%v: got %s, want %s", c.rest, got, c.want)
		}
	}
	if err := Check(nil, 1); err != nil {
		t.Errorf("an empty run: %v", err)
	}
}

func BenchmarkCheck(b *testing.B) {
	run := queueRun(64, 2)
	for b.Loop() {
		if err := Check(run, 1); err != nil {
			b.Fatal(err)
		}
	}
}
