package model_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/model"
)

func TestVectorClocksAreTotallyOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 5)
		clocks := make([]model.VectorClock, 12)
		for i := range clocks {
			for _, node := range events.Draw(t, "events") {
				clocks[i].Tick(model.Node(node))
			}
		}
		// If every pair agrees with one sorted list, the order has no cycle.
		slices.SortFunc(clocks, model.VectorClock.Compare)
		for i, c := range clocks {
			for _, d := range clocks[i:] {
				want := -1
				if c == d {
					want = 0
				}
				if c.Compare(d) != want || d.Compare(c) != -want {
					t.Fatalf("%v and %v compare as %d and %d", c, d, c.Compare(d), d.Compare(c))
				}
			}
		}
	})
}

func TestVectorClocksTrackHappenedBefore(t *testing.T) {
	type event struct {
		clock model.VectorClock
		past  map[int]bool
	}
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.SampledFrom([]model.Node{1, 2, 3, 4, model.Helper(1)})
		latest := map[model.Node]event{}
		var events []event
		for id := range 20 {
			node := nodes.Draw(t, "node")
			e := event{latest[node].clock, map[int]bool{id: true}}
			maps.Copy(e.past, latest[node].past)
			if id > 0 && rapid.Bool().Draw(t, "receives") {
				sent := rapid.SampledFrom(events).Draw(t, "from")
				e.clock.Merge(sent.clock)
				maps.Copy(e.past, sent.past)
			}
			e.clock.Tick(node)
			latest[node] = e
			events = append(events, e)
		}
		for i, a := range events {
			for j, b := range events {
				before := i != j && b.past[i]
				concurrent := !a.past[j] && !b.past[i]
				if a.clock.HappenedBefore(b.clock) != before || a.clock.Concurrent(b.clock) != concurrent {
					t.Fatalf("%v and %v: want before %v and concurrent %v", a.clock, b.clock, before, concurrent)
				}
				if before && a.clock.Compare(b.clock) >= 0 {
					t.Fatalf("%v happened before %v, but is not ordered first", a.clock, b.clock)
				}
			}
		}
	})
}

func ExampleVectorClock() {
	var p1, p2, p3 model.VectorClock
	p3.Tick(3)
	p1.Merge(p3) // P1 hears from P3
	p1.Tick(1)
	p2.Tick(2)
	fmt.Println(p3.HappenedBefore(p1), p2.Concurrent(p1))

	line := []model.VectorClock{p1, p2, p3}
	slices.SortFunc(line, model.VectorClock.Compare)
	fmt.Println(line)
	// Output:
	// true true
	// [{P2:1} {P3:1} {P1:1,P3:1}]
}
