package plain

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/netip"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/model"
)

type wireTree struct {
	label    int8
	children []wireTree
}

// A wireSample has every kind of value that can cross the wire, all of it unexported.
type wireSample struct {
	flag        bool
	small       int8
	large       uint64
	ratio       float32
	point       complex128
	text        string
	ticket      model.Ticket
	set         model.Set
	pair        [2]uint16
	raw         []byte
	nothings    []struct{}
	table       map[string][]int
	left, right *int
	tree        wireTree
}

var wireSampleShape = ShapeOf(reflect.TypeFor[wireSample]())

func drawWireSample(t *rapid.T) wireSample {
	ints := rapid.OneOf(rapid.Just([]int(nil)), rapid.SliceOf(rapid.Int()))
	tables := rapid.OneOf(rapid.Just(map[string][]int(nil)), rapid.MapOf(rapid.String(), ints))
	v := wireSample{
		flag:     rapid.Bool().Draw(t, "flag"),
		small:    rapid.Int8().Draw(t, "small"),
		large:    rapid.Uint64().Draw(t, "large"),
		ratio:    rapid.Float32().Draw(t, "ratio"),
		point:    complex(rapid.Float64().Draw(t, "x"), rapid.Float64().Draw(t, "y")),
		text:     string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")),
		ticket:   model.Ticket{TS: model.Stamp(clock.At(rapid.IntRange(0, 1<<30).Draw(t, "ts"))), Node: 3},
		set:      model.SetOf(model.Node(rapid.IntRange(1, 116).Draw(t, "member"))),
		pair:     [2]uint16{rapid.Uint16().Draw(t, "pair"), 7},
		raw:      rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOf(rapid.Byte())).Draw(t, "raw"),
		nothings: make([]struct{}, rapid.IntRange(0, 100).Draw(t, "nothings")),
		table:    tables.Draw(t, "table"),
		left:     rapid.Ptr(rapid.Int(), true).Draw(t, "left"),
		right:    rapid.Ptr(rapid.Int(), true).Draw(t, "right"),
	}
	if rapid.Bool().Draw(t, "shared") {
		v.right = v.left
	}
	for range rapid.IntRange(0, 3).Draw(t, "depth") {
		v.tree = wireTree{v.small, []wireTree{v.tree, {}}}
	}
	return v
}

func crossWire[T any](t rapid.TB, v T) T {
	shape := ShapeOf(reflect.TypeFor[T]())
	data, err := shape.AppendWire(nil, unsafe.Pointer(&v))
	if err != nil {
		t.Fatal(err)
	}
	p, err := shape.ReadWire(data)
	if err != nil {
		t.Fatal(err)
	}
	return *(*T)(p)
}

func TestWireChangesNoValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := drawWireSample(t)
		got := crossWire(t, sent)
		if !reflect.DeepEqual(got, sent) || (got.left == got.right) != (sent.left == sent.right) {
			t.Fatalf("sent %+v, got %+v", sent, got)
		}
	})
}

func TestWireKeepsTheBitsOfFloats(t *testing.T) {
	for _, bits := range []uint32{0x7f800001, 0xffc00000, 0x80000000} {
		if got := math.Float32bits(crossWire(t, math.Float32frombits(bits))); got != bits {
			t.Errorf("sent %#x, got %#x", bits, got)
		}
	}
}

func TestWireRefusesWhatIsBoundToAProcess(t *testing.T) {
	type inner struct{ Hook func() }
	for want, value := range map[string]any{
		"field Body is or holds an interface":   struct{ Body any }{},
		"field Errs is or holds an interface":   struct{ Errs []error }{},
		"field In.Hook is or holds a func":      struct{ In *inner }{},
		"field At.loc is or holds a *time.Loca": struct{ At time.Time }{},
		"field IP.z is or holds a unique.Handl": struct{ IP netip.Addr }{},
		"it is a chan":                          make(chan int),
	} {
		_, err := ShapeOf(reflect.TypeOf(value)).WireLayout()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: got %v, want %q", value, err, want)
		}
	}
}

func TestWireLayoutsTellTypesApart(t *testing.T) {
	seen := map[string]any{}
	for _, value := range []any{
		struct{ A, B int }{}, struct{ B, A int }{}, struct{ A, B uint }{}, [2]int{}, [3]int{}, []int{}, wireSample{},
	} {
		layout, err := ShapeOf(reflect.TypeOf(value)).WireLayout()
		if other, taken := seen[layout]; taken || err != nil {
			t.Errorf("%T has the layout of %T, or fails: %v", value, other, err)
		}
		seen[layout] = value
	}
}

func TestWireBelievesNoLargeCount(t *testing.T) {
	// Each level of the tree claims a thousand children, for a few bytes.
	level := binary.AppendUvarint([]byte{0}, 1001)
	data := bytes.Repeat(level, 5000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := ShapeOf(reflect.TypeFor[wireTree]()).ReadWire(data)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 16<<20 {
		t.Errorf("%d bytes took %d of memory, with the error %v", len(data), used, err)
	}
}

func FuzzReadWire(f *testing.F) {
	for seed := range 5 {
		v := rapid.Custom(drawWireSample).Example(seed)
		data, _ := wireSampleShape.AppendWire(nil, unsafe.Pointer(&v))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := wireSampleShape.ReadWire(data)
		if err != nil {
			return
		}
		again := crossWire(t, *(*wireSample)(p))
		if !bytes.Equal(wireSampleShape.Append(nil, p), wireSampleShape.Append(nil, unsafe.Pointer(&again))) {
			t.Fatalf("%+v became %+v", *(*wireSample)(p), again)
		}
	})
}
