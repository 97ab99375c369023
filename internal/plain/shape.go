// Package plain copies, encodes and prints plain Go values, unexported fields
// included, so that a protocol's author writes none of that.
//
// A copy behaves as its original does: nil is not empty, two pointers to one
// variable stay so, and a pointer to something outside the value, such as a
// sentinel error, keeps its address. Only capacities and the order of maps are
// lost, and a [Copier] varies those, to show whether they matter.
package plain

import (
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

	// leaves are the parts of a value that are not structs, however deeply those nest.
	// A stamp is one leaf. references are the leaves that assignment does not copy.
	leaves, references []field
	// program encodes a value.
	program []instruction
	// mayOverlap is whether a value may refer to more than one piece of memory.
	mayOverlap bool
	// inline is whether an interface holds the value itself, not a pointer to it.
	inline bool
	// nilPointer is a nil pointer to the type.
	nilPointer any
	externals  externals
}

type field struct {
	name   string // for a leaf, a path such as Voter.Queue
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
	pointers
	texts
	durables
	hazards // anything that may turn out not to be copyable
)

var (
	stampType = reflect.TypeFor[model.Stamp]()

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
		s.mayOverlap = s.countSpans() > 1
		s.program = s.compile(nil, 0)
		s.leaves = s.appendLeaves(nil, "", 0)
		for _, leaf := range s.leaves {
			if !leaf.shape.Flat() {
				s.references = append(s.references, leaf)
			}
		}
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
	zero := reflect.Zero(t).Interface()
	s := &Shape{
		typ: t, kind: t.Kind(), size: t.Size(), name: fmt.Sprint(t, "#", namesakes[t.String()]),
		isStamp:    isStamp(t),
		inline:     *dataWord(unsafe.Pointer(&zero)) == nil,
		nilPointer: reflect.Zero(reflect.PointerTo(t)).Interface(),
	}
	namesakes[t.String()]++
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
	case reflect.String:
		found = texts
	case reflect.Slice:
		found = references
	case reflect.Map:
		found = references | maps
	case reflect.Interface:
		found = references | interfaces | hazards
	case reflect.Pointer:
		found = references | pointers | hazards
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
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

func (s *Shape) appendLeaves(leaves []field, path string, offset uintptr) []field {
	if s.kind != reflect.Struct || s.isStamp {
		return append(leaves, field{path, offset, s})
	}
	if path != "" {
		path += "."
	}
	for _, f := range s.fields {
		leaves = f.shape.appendLeaves(leaves, path+f.name, offset+f.offset)
	}
	return leaves
}

// Type is the one that s is the shape of.
func (s *Shape) Type() reflect.Type { return s.typ }

// Flat reports whether assignment makes an independent copy.
func (s *Shape) Flat() bool { return s.contents&references == 0 }

// HasStamps reports whether the type, interfaces aside, holds a [model.Stamp].
func (s *Shape) HasStamps() bool { return s.contents&stamps != 0 }

// MayHoldMaps reports whether a value may hold a map.
func (s *Shape) MayHoldMaps() bool { return s.contents&(maps|interfaces) != 0 }

// bare reports whether the type holds no address at all, not even in a string.
func (s *Shape) bare() bool { return s.contents&(references|texts) == 0 }
