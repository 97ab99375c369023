package engine

import "testing"

// A hundred sites learn in step, and a Meter looks only now and then.
func TestTablesThatFillAlikeDoNotGrowAtOnce(t *testing.T) {
	var tables [100]pairs
	var lists [100][]id
	var before [2]int
	for item := id(1); item < 20_000; item++ {
		var sizes [2]int
		for site := range tables {
			tables[site].put(item, 0, item)
			lists[site] = append(roomy(lists[site]), item)
			sizes[0], sizes[1] = sizes[0]+len(tables[site].entries), sizes[1]+cap(lists[site])
		}
		for i, size := range sizes {
			if item > 2000 && size > before[i]*115/100 {
				t.Fatalf("item %d took the room from %d to %d", item, before[i], size)
			}
		}
		before = sizes
	}
}
