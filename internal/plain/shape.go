// Package plain copies, encodes and prints plain Go values, unexported fields
// included, so that a protocol's author writes none of that.
//
// It keeps every difference that a program can observe without looking at
// addresses or capacities: nil is not empty, and two pointers to one variable
// stay so. Slices that overlap are separated.
package plain

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Shape is a type, prepared for walking its values through unsafe pointers,
// which is several times faster than package reflect.
type Shape struct {
	typ       reflect.Type
	kind      reflect.Kind
	size      uintptr
	name      string // unique among types, unlike typ.String()
	key, elem *Shape
	fields    []field
	contents  content
	isStamp   bool // a model.Stamp, or a type defined as one
	spans     int
}

type field struct {
	name   string
	offset uintptr
	shape  *Shape
}

// content says what may be found somewhere inside a value.
type content uint8

const (
	references content = 1 << iota // memory that assignment would share
	stamps
	maps
	interfaces
	durables
	hazards // anything that may turn out not to be copyable
)

var (
	stampType = reflect.TypeFor[model.Stamp]()
	// Errors from errors.New never change, and are compared by address.
	sentinelType = reflect.TypeOf(errors.New(""))

	shapes    sync.Map // reflect.Type to finished *Shape
	building  sync.Mutex
	namesakes = map[string]int{}
)

// ShapeOf returns the shape of t.
func ShapeOf(t reflect.Type) *Shape {
	if s, ok := shapes.Load(t); ok {
		return s.(*Shape)
	}
	building.Lock()
	defer building.Unlock()
	fresh := map[reflect.Type]*Shape{}
	root := build(t, fresh)
	for _, s := range fresh {
		s.contents = s.gather(map[*Shape]bool{})
	}
	for _, s := range fresh {
		s.spans = s.countSpans()
	}
	for t, s := range fresh {
		shapes.Store(t, s)
	}
	return root
}

func build(t reflect.Type, fresh map[reflect.Type]*Shape) *Shape {
	if s, ok := shapes.Load(t); ok {
		return s.(*Shape)
	}
	if s, ok := fresh[t]; ok {
		return s
	}
	s := &Shape{typ: t, kind: t.Kind(), size: t.Size(), name: fmt.Sprint(t, "#", namesakes[t.String()])}
	namesakes[t.String()]++
	s.isStamp = isStamp(t)
	fresh[t] = s
	switch s.kind {
	case reflect.Struct:
		for f := range t.Fields() {
			s.fields = append(s.fields, field{f.Name, f.Offset, build(f.Type, fresh)})
		}
	case reflect.Map:
		s.key, s.elem = build(t.Key(), fresh), build(t.Elem(), fresh)
	case reflect.Array, reflect.Slice, reflect.Pointer:
		s.elem = build(t.Elem(), fresh)
	}
	return s
}

func isStamp(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(stampType) }

// gather finds the contents of s. Shapes that are being visited map to true.
func (s *Shape) gather(visiting map[*Shape]bool) (found content) {
	if s == nil {
		return 0
	}
	if inside, seen := visiting[s]; inside {
		return hazards // a recursive type can hold a cycle
	} else if seen {
		return 0
	}
	visiting[s] = true
	defer func() { visiting[s] = false }()
	switch s.kind {
	case reflect.Slice:
		found = references
	case reflect.Map:
		found = references | maps
	case reflect.Interface:
		found = references | interfaces | hazards
	case reflect.Pointer, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		found = references | hazards
	}
	if s.isStamp {
		found = stamps
	}
	for i, f := range s.fields {
		if _, tagged := s.typ.Field(i).Tag.Lookup("dmx"); tagged {
			found |= durables
		}
		found |= f.shape.gather(visiting)
	}
	return found | s.key.gather(visiting) | s.elem.gather(visiting)
}

// Flat reports whether assignment makes an independent copy.
func (s *Shape) Flat() bool { return s.contents&references == 0 }

// HasStamps reports whether the type, interfaces aside, holds a [model.Stamp].
func (s *Shape) HasStamps() bool { return s.contents&stamps != 0 }

// MayHoldMaps reports whether a value may hold a map.
func (s *Shape) MayHoldMaps() bool { return s.contents&(maps|interfaces) != 0 }

// Durable returns a copy of the value at base in which the fields tagged
// `dmx:"durable"` are those of the value at p. A nil base is the zero value.
func (s *Shape) Durable(base, p unsafe.Pointer) unsafe.Pointer {
	merged := s.Zero()
	if base != nil {
		s.at(merged).Set(s.at(base))
	}
	for i, f := range s.fields {
		field, kept := unsafe.Add(merged, f.offset), unsafe.Add(p, f.offset)
		if s.typ.Field(i).Tag.Get("dmx") != "durable" {
			kept = f.shape.Durable(field, kept)
		}
		f.shape.at(field).Set(f.shape.at(kept))
	}
	return merged
}

// Zero returns a new zero value.
func (s *Shape) Zero() unsafe.Pointer { return reflect.New(s.typ).UnsafePointer() }

// at returns the value at p, settable even if it is an unexported field.
func (s *Shape) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(s.typ, p).Elem() }

// spill copies v to where it has an address.
func (s *Shape) spill(v reflect.Value) unsafe.Pointer {
	p := reflect.New(s.typ)
	p.Elem().Set(v)
	return p.UnsafePointer()
}

// elements returns where the elements of the array or slice at p are.
func (s *Shape) elements(p unsafe.Pointer) (first unsafe.Pointer, count int) {
	if s.kind == reflect.Array {
		return p, s.typ.Len()
	}
	// The header of a slice is the same whatever its elements are.
	header := *(*[]struct{})(p)
	return unsafe.Pointer(unsafe.SliceData(header)), len(header)
}

func (s *Shape) element(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*s.elem.size)
}

// isNil reports whether the pointer, map, slice, func, channel or interface at p is nil.
func isNil(p unsafe.Pointer) bool { return *(*unsafe.Pointer)(p) == nil }

// A referent is what a pointer or map refers to.
type referent struct {
	shape   *Shape
	address unsafe.Pointer
}
