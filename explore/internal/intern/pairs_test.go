package intern

import "testing"

// A hundred nodes learn in step, and a Meter looks only now and then.
func TestTablesThatFillAlikeDoNotGrowAtOnce(t *testing.T) {
	var tables [100]Pairs
	var lists [100][]ID
	var before [2]int
	for item := ID(1); item < 20_000; item++ {
		var sizes [2]int
		for node := range tables {
			tables[node].Put(item, 0, item)
			lists[node] = append(Roomy(lists[node]), item)
			sizes[0], sizes[1] = sizes[0]+len(tables[node].entries), sizes[1]+cap(lists[node])
		}
		for i, size := range sizes {
			if item > 2000 && size > before[i]*115/100 {
				t.Fatalf("item %d took the room from %d to %d", item, before[i], size)
			}
		}
		before = sizes
	}
}
