package plain

import (
	"reflect"
	"slices"
	"unsafe"
)

// This file has all that the package knows of how Go lays values out.

type sliceHeader struct {
	first    unsafe.Pointer
	len, cap int
}

// dataWord returns the second word of the interface at p.
func dataWord(p unsafe.Pointer) *unsafe.Pointer { return &(*[2]unsafe.Pointer)(p)[1] }

// addressAt returns the first word of the pointer, map, slice, func, channel or interface at p.
func addressAt(p unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(p) }

func isNil(p unsafe.Pointer) bool { return addressAt(p) == nil }

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// Zero returns a new zero value.
func (s *Shape) Zero() unsafe.Pointer { return reflect.New(s.typ).UnsafePointer() }

// at returns the value at p, settable even if it is an unexported field. It is
// reflect.NewAt without the search for the pointer's type.
func (s *Shape) at(p unsafe.Pointer) reflect.Value {
	pointer := s.nilPointer
	*dataWord(unsafe.Pointer(&pointer)) = p
	return reflect.ValueOf(pointer).Elem()
}

// assigned returns a new variable to which the value at p has been assigned.
func (s *Shape) assigned(p unsafe.Pointer) unsafe.Pointer {
	variable := s.Zero()
	s.at(variable).Set(s.at(p))
	return variable
}

// held returns the value in the interface at p, which must not be nil. Other interfaces
// may hold the same memory, unless the shape is inline.
func (s *Shape) held(p unsafe.Pointer) (*Shape, unsafe.Pointer) {
	shape := ShapeOf(s.at(p).Elem().Type())
	if shape.inline {
		return shape, unsafe.Pointer(dataWord(p))
	}
	return shape, *dataWord(p)
}

// elements returns where the elements of the array or slice at p are.
func (s *Shape) elements(p unsafe.Pointer) (first unsafe.Pointer, count int) {
	if s.kind == reflect.Array {
		return p, s.typ.Len()
	}
	header := (*sliceHeader)(p)
	return header.first, header.len
}

func (s *Shape) element(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*s.elem.size)
}

// move gives the slice at p an array of its own, with exactly so many spare elements.
func (s *Shape) move(p unsafe.Pointer, spare int) {
	header := (*sliceHeader)(p)
	capacity := header.len + spare
	if s.elem.bare() {
		used := uintptr(header.len) * s.elem.size
		words := make([]uint64, (uintptr(capacity)*s.elem.size+7)/8)
		array := unsafe.Pointer(unsafe.SliceData(words))
		copy(bytesAt(array, used), bytesAt(header.first, used))
		header.first = array
	} else {
		header.cap = header.len // so that growing moves it
		s.at(p).Grow(max(spare, min(header.len, 1)))
	}
	header.cap = capacity
}

// eachEntry visits copies of the keys and values of the map at p, which last for one visit.
func (s *Shape) eachEntry(p unsafe.Pointer, visit func(key, value unsafe.Pointer)) {
	m := s.at(p)
	if m.Len() == 0 {
		return
	}
	key, value := s.key.Zero(), s.elem.Zero()
	keyVariable, valueVariable := s.key.at(key), s.elem.at(value)
	for entry := m.MapRange(); entry.Next(); {
		keyVariable.SetIterKey(entry)
		valueVariable.SetIterValue(entry)
		visit(key, value)
	}
}

// A referent is what a pointer or map refers to.
type referent struct {
	shape   *Shape // of the variable, or of the map
	address unsafe.Pointer
}

// referent returns that of the pointer or map at p.
func (s *Shape) referent(p unsafe.Pointer) referent {
	if s.kind == reflect.Pointer {
		return referent{s.elem, addressAt(p)}
	}
	return referent{s, addressAt(p)}
}

// A numbering numbers referents from 0 in the order in which they are added.
type numbering struct {
	list []referent
	// index is made only once the list is too long to search.
	index map[referent]int
}

// find returns -1 for a referent that has not been added.
func (n *numbering) find(r referent) int {
	if n.index == nil {
		return slices.Index(n.list, r)
	}
	return n.index[r] - 1
}

func (n *numbering) add(r referent) {
	const searchable = 16
	n.list = append(n.list, r)
	if len(n.list) <= searchable {
		return
	}
	if n.index == nil {
		n.index = map[referent]int{}
	}
	for i := len(n.index); i < len(n.list); i++ {
		n.index[n.list[i]] = i + 1
	}
}

func (n *numbering) reset() { n.list, n.index = n.list[:0], nil }
