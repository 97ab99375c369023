package plain_test

import (
	"bytes"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

// Every run draws the same cases, unless -rapid.seed is given.
func init() { _ = flag.Set("rapid.seed", "1") }

func shape[T any]() *plain.Shape { return plain.ShapeOf(reflect.TypeFor[T]()) }

func encoded[T any](v T) []byte { return shape[T]().Append(nil, unsafe.Pointer(&v)) }

func detached[T any](v T) (T, error) {
	err := new(plain.Copier).Seal(shape[T](), unsafe.Pointer(&v), true)
	return v, err
}

func stamp(ticks int) model.Stamp { return model.Stamp(clock.At(ticks)) }

// A tree has a field of each kind, none of them exported.
type tree struct {
	small int8
	large int
	pair  [2]string
	list  []tree
	table map[string][]int
	next  *tree
	held  any
}

// drawTree draws from few values, so that trees often differ in only one place.
func drawTree(t *rapid.T, depth int) (v tree) {
	pick := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "pick") }
	words := []string{"", "a", "\x00", "a\x00"}
	v.small, v.large = int8(pick(2)), []int{0, 1, -1, 128}[pick(4)]
	v.pair = [2]string{words[pick(4)], words[pick(4)]}
	v.held = []any{nil, 0, int8(0), "", []int{0}, []int(nil), map[int]int{0: 0}}[pick(7)]
	if n := pick(4); n > 0 {
		v.table = map[string][]int{}
		for range n - 1 {
			v.table[words[pick(4)]] = [][]int{nil, {}, {0}, {0, 0}}[pick(4)]
		}
	}
	if depth > 0 && pick(2) == 1 {
		v.next = new(drawTree(t, depth-1))
	}
	if depth > 0 && pick(2) == 1 {
		v.list = []tree{}
		for range pick(3) {
			v.list = append(v.list, drawTree(t, depth-1))
		}
	}
	return v
}

// scribble changes all the memory that v refers to.
func scribble(v *tree) {
	v.large++
	for i := range v.list {
		scribble(&v.list[i])
	}
	for _, numbers := range v.table {
		for i := range numbers {
			numbers[i]++
		}
	}
	clear(v.table)
	if v.next != nil {
		scribble(v.next)
	}
	switch held := v.held.(type) {
	case []int:
		for i := range held {
			held[i]++
		}
	case map[int]int:
		held[0]++
	}
}

func TestEncodingsAreEqualExactlyForEqualValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, other := drawTree(t, 2), drawTree(t, 2)
		b, _ := detached(a)
		switch rapid.IntRange(0, 6).Draw(t, "field") {
		case 0:
			b.small = other.small
		case 1:
			b.large = other.large
		case 2:
			b.pair = other.pair
		case 3:
			b.list = other.list
		case 4:
			b.table = other.table
		case 5:
			b.next = other.next
		case 6:
			b.held = other.held
		}
		x, y := encoded(a), encoded(b)
		equal := reflect.DeepEqual(a, b)
		if bytes.Equal(x, y) != equal || !equal && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
			t.Fatalf("%#v is %v, and\n%#v is %v", a, x, b, y)
		}
	})
}

func TestACopyIsEqualAndIndependent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := drawTree(t, 3)
		before := encoded(original)
		copied, err := detached(original)
		if err != nil || !reflect.DeepEqual(copied, original) {
			t.Fatalf("the copy of %#v is %#v, error %v", original, copied, err)
		}
		scribble(&copied)
		if !bytes.Equal(encoded(original), before) {
			t.Fatal("changing the copy changed the original")
		}
	})
}

func TestEveryObservableDifferenceCounts(t *testing.T) {
	one, table := new(1), map[int]int{}
	type twin int
	otherTwin := func() any {
		type twin int
		return twin(0)
	}()
	for name, pair := range map[string][2]any{
		"order":                  {[]int{1, 2}, []int{2, 1}},
		"a nil slice":            {[]int(nil), []int{}},
		"a nil map":              {map[int]int(nil), map[int]int{}},
		"a nil pointer":          {(*int)(nil), new(0)},
		"where a string ends":    {[2]string{"ab", ""}, [2]string{"a", "b"}},
		"which key has a value":  {map[int]int{1: 0, 2: 1}, map[int]int{1: 1, 2: 0}},
		"a shared pointer":       {[2]*int{one, one}, [2]*int{one, new(1)}},
		"a shared map":           {[2]map[int]int{table, table}, [2]map[int]int{table, {}}},
		"the type inside":        {0, twin(0)},
		"types of the same name": {twin(0), otherTwin},
	} {
		if bytes.Equal(encoded(pair[0]), encoded(pair[1])) {
			t.Errorf("%s makes no difference", name)
		}
		for _, v := range pair {
			if copied, err := detached(v); err != nil || !bytes.Equal(encoded(copied), encoded(v)) {
				t.Errorf("%s is lost in a copy; error %v", name, err)
			}
		}
	}
}

func TestCapacityAndMapOrderDoNotCount(t *testing.T) {
	up, down := map[int]bool{}, map[int]bool{}
	for i := range 50 {
		up[i], down[49-i] = true, true
	}
	if !bytes.Equal(encoded(up), encoded(down)) || !bytes.Equal(encoded(make([]int, 1)), encoded(make([]int, 1, 9))) {
		t.Error("equal values are encoded differently")
	}
}

func TestAppendingToACopyLeavesTheOriginalAlone(t *testing.T) {
	for length := range 2 {
		room := []int{7, 7}
		copied, _ := detached(room[:length])
		_ = append(copied, 0)
		if !slices.Equal(room, []int{7, 7}) {
			t.Errorf("appending to a copy of length %d gave %v", length, room)
		}
	}
}

func TestWhatCannotBeCopiedIsNamed(t *testing.T) {
	ring, loop := &tree{}, []any{nil}
	table, key := map[int]any{}, new(1)
	ring.next = ring
	loop[0] = loop
	table[0] = table
	for _, c := range []struct {
		value any
		want  string
	}{
		{func() {}, "it is a func"},
		{tree{next: &tree{held: make(chan int)}}, "its field next.held is a channel"},
		{ring, "its field next is part of a pointer cycle"},
		{loop, "it is part of a cycle"},
		{table, "it is part of a pointer cycle"},
		{map[*int]int{key: 1}, "it is a map with pointers in its keys"},
		{[]any{key, map[any]int{key: 1}}, "it is a map with pointers in its keys"},
		{struct{ unused func() }{}, "<nil>"},
	} {
		if _, err := detached(c.value); fmt.Sprint(err) != c.want {
			t.Errorf("a %T: got %v, want %s", c.value, err, c.want)
		}
	}
}

func TestRestampReachesEveryStampOnce(t *testing.T) {
	type stamped struct {
		plain  model.Stamp
		list   []model.Ticket
		keyed  map[model.Ticket]model.Stamp
		shared [2]*model.Stamp
		held   any
		count  int32
	}
	at := func(n int) stamped {
		ticket, shared := model.Ticket{TS: stamp(n), Node: 1}, new(stamp(n))
		return stamped{
			stamp(n), []model.Ticket{ticket},
			map[model.Ticket]model.Stamp{ticket: stamp(n), {TS: stamp(n + 1), Node: 1}: stamp(n)},
			[2]*model.Stamp{shared, shared}, ticket, 1,
		}
	}
	original := at(1)
	got := *(*stamped)(shape[stamped]().Restamp(unsafe.Pointer(&original), func(n int) int { return n + 1 }))
	if !bytes.Equal(encoded(got), encoded(at(2))) || !bytes.Equal(encoded(original), encoded(at(1))) {
		t.Errorf("got %+v, and the original is %+v", got, original)
	}
	numbers := shape[stamped]().AppendStamps(nil, unsafe.Pointer(&original))
	if !slices.Equal(numbers, []int{1, 1, 1, 1, 2, 1, 1, 1, 1}) {
		t.Errorf("the stamps are %v", numbers)
	}
	nested := [][]model.Ticket{{{TS: stamp(4)}, {}}, nil, {{TS: stamp(2)}}}
	numbers = shape[[][]model.Ticket]().AppendStamps(nil, unsafe.Pointer(&nested))
	if !slices.Equal(numbers, []int{4, 0, 2}) {
		t.Errorf("the stamps of slices are %v", numbers)
	}
	// From 128 on, the encodings of keys sort otherwise than their numbers.
	key := shape[stamped]().AppendRestamped(nil, unsafe.Pointer(&original), func(n int) int { return n + 254 })
	if !bytes.Equal(key, encoded(at(255))) {
		t.Error("renumbering while encoding gives another key")
	}
}

func TestDurableKeepsOnlyTaggedFields(t *testing.T) {
	type inner struct {
		kept int `dmx:"durable"`
		lost int
	}
	type disk struct {
		Whole inner `dmx:"durable"`
		Part  inner
	}
	base, crashed := disk{inner{1, 2}, inner{3, 4}}, disk{inner{5, 6}, inner{7, 8}}
	got := *(*disk)(shape[disk]().Durable(unsafe.Pointer(&base), unsafe.Pointer(&crashed)))
	if got != (disk{inner{5, 6}, inner{7, 4}}) {
		t.Errorf("got %v", got)
	}
}

// sorted has a String method that changes its receiver.
type sorted []int

func (s sorted) String() string {
	slices.Sort(s)
	return strings.Trim(fmt.Sprint([]int(s)), "[]")
}

func TestHeadline(t *testing.T) {
	type vote struct {
		For   model.Node
		Round int
	}
	type kinded struct {
		Kind     string
		TS       model.Stamp
		VotedFor map[model.Node]*string
	}
	unsorted := sorted{2, 1}
	for want, message := range map[string]any{
		"PING":                              "PING",
		"VOTE for=P2":                       &vote{For: 2},
		"ASK":                               kinded{Kind: "ASK"},
		`ASK ts=3 votedFor={P1:"x" P2:nil}`: kinded{"ASK", stamp(3), map[model.Node]*string{2: nil, 1: new("x")}},
		"1 2":                               unsorted,
		"nil":                               nil,
	} {
		if got := shape[any]().Headline(unsafe.Pointer(&message)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if unsorted[0] != 2 {
		t.Error("printing changed the message")
	}
}

func TestADigestSeesEveryWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawTree(t, 2)
		before := shape[tree]().Digest(unsafe.Pointer(&v))
		if shape[tree]().Digest(unsafe.Pointer(&v)) != before {
			t.Fatal("the digest changes by itself")
		}
		key, alias := encoded(v), v
		scribble(&alias)
		if changed := !bytes.Equal(encoded(v), key); changed != (shape[tree]().Digest(unsafe.Pointer(&v)) != before) {
			t.Fatalf("the value has changed: %v; the digest says otherwise", changed)
		}
	})
}
