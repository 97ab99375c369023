package model_test

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/model"
)

// Every run draws the same cases, unless -rapid.seed is given.
func init() { _ = flag.Set("rapid.seed", "1") }

var anyNode = rapid.Map(rapid.IntRange(1, model.MaxNodes+model.MaxHelpers),
	func(i int) model.Node { return model.Node(i) })

func TestSetAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		added := rapid.SliceOf(anyNode).Draw(t, "added")
		removed := rapid.SliceOf(anyNode).Draw(t, "removed")
		other := rapid.SliceOf(anyNode).Draw(t, "other")
		set, want := model.SetOf(added...), map[model.Node]bool{}
		for _, n := range added {
			want[n] = true
		}
		for _, n := range removed {
			set.Remove(n)
			delete(want, n)
		}
		members := slices.Sorted(maps.Keys(want))
		if got := slices.Collect(set.All()); !slices.Equal(got, members) || set.Len() != len(members) ||
			set != model.SetOf(members...) {
			t.Fatalf("got %v of length %d, want %v", got, set.Len(), members)
		}
		o := model.SetOf(other...)
		for n := model.Node(-1); n < 200; n++ {
			in, inOther := want[n], slices.Contains(other, n)
			if set.Has(n) != in || set.Union(o).Has(n) != (in || inOther) ||
				set.Intersect(o).Has(n) != (in && inOther) || set.Minus(o).Has(n) != (in && !inOther) {
				t.Fatalf("%v and %v go wrong at %v", set, o, n)
			}
		}
	})
}

func TestASetRefusesWhatIsNoNode(t *testing.T) {
	for _, n := range []model.Node{-1, 0, model.Helper(model.MaxHelpers + 1)} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("node %d was added", n)
				}
			}()
			model.SetOf(n)
		}()
	}
}

func TestNodeText(t *testing.T) {
	for text, want := range map[string]model.Node{
		"P3": 3, "\tp3\n": 3, "3": 3, "P100": 100, "S1": model.Helper(1), "s16": model.Helper(16),
		"": 0, "P": 0, "P0": 0, "P101": 0, "S17": 0, "-1": 0, "+1": 0, "PS1": 0, "SP1": 0, "P259": 0, "none": 0,
	} {
		var got model.Node
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %v, error %v; want %v", text, got, err, want)
		}
	}
}

func FuzzNodeText(f *testing.F) {
	for _, seed := range []string{"P1", "s16", " 100", "P-1", "P999999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var n, again model.Node
		if n.UnmarshalText([]byte(text)) != nil {
			return
		}
		name, _ := n.MarshalText()
		if err := again.UnmarshalText(name); err != nil || again != n || !model.SetOf(n).Has(n) {
			t.Errorf("%q is %v, which is read as %v, error %v", text, n, again, err)
		}
	})
}
