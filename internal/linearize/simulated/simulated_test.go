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
			run = append(run, Event{c, AcquireCalled, 0})
		}
		for i := range clients {
			c, count := clients-1-i, round*clients+i
			run = append(run, Event{c, AcquireReturned, 0}, Event{c, CounterRead, count},
				Event{c, CounterWritten, count + 1}, Event{c, Released, 0})
		}
	}
	return run
}

func TestCheck(t *testing.T) {
	// After a long good run, client 0 holds the lock and has read 128.
	start := append(queueRun(64, 2), Event{0, AcquireCalled, 0}, Event{1, AcquireCalled, 0},
		Event{0, AcquireReturned, 0}, Event{0, CounterRead, 128})
	for _, c := range []struct {
		rest []Event
		want string
	}{
		{nil, "<nil>"},
		{[]Event{{0, Crashed, 0}, {1, AcquireReturned, 0}, {1, CounterRead, 128}, {1, CounterWritten, 129}}, "<nil>"},
		{[]Event{{1, Crashed, 0}, {0, Released, 0}, {0, Crashed, 0}}, "<nil>"},
		{[]Event{{1, AcquireReturned, 0}}, "client 1 acquired the lock while client 0 held it"},
		{[]Event{{1, Released, 0}}, "client 1 released the lock without"},
		{[]Event{{1, CounterRead, 128}, {1, CounterWritten, 129}, {0, CounterWritten, 129}}, "no order of increments"},
		{[]Event{{0, CounterWritten, 129}, {0, CounterRead, 128}}, "no order of increments"},
		{[]Event{{0, CounterWritten, 130}}, "no order of increments"},
	} {
		if got := fmt.Sprint(Check(append(start, c.rest...))); !strings.HasPrefix(got, c.want) {
			t.Errorf("%v: got %s, want %s", c.rest, got, c.want)
		}
	}
	if err := Check(nil); err != nil {
		t.Errorf("an empty run: %v", err)
	}
}

func BenchmarkCheck(b *testing.B) {
	run := queueRun(64, 2)
	for b.Loop() {
		if err := Check(run); err != nil {
			b.Fatal(err)
		}
	}
}
