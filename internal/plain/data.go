package plain

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Sort is what a value is to someone who reads it in a trace, and knows no Go.
type Sort uint8

// The sorts.
const (
	Absent Sort = iota // nil, or the zero Node
	Bool
	Number
	Text
	Enum // a number that prints as a word
	Node
	Stamp
	List
	Map
	Record
)

// A Datum is a value, taken apart.
type Datum struct {
	Sort Sort
	// Number is that of a Number, Enum, Node or Stamp, or 1 for true.
	Number int64
	// Text is that of a Text or Enum, or the name of a Record's type.
	Text string
	// Items are a List's elements, a Map's values or a Record's fields.
	Items []Datum
	// Keys are a Map's, or the names of a Record's fields.
	Keys []Datum
	// Held is the type of the value, if it is held in an interface.
	Held reflect.Type
}

var (
	nodeType = reflect.TypeFor[model.Node]()
	setType  = reflect.TypeFor[model.Set]()
)

// SortOf returns that of a type's values. It is Absent for a pointer or interface.
func SortOf(t reflect.Type) Sort {
	switch {
	case t == nodeType:
		return Node
	case isStamp(t):
		return Stamp
	case t == setType:
		return List
	}
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return Bool
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		if reflect.PointerTo(t).Implements(reflect.TypeFor[fmt.Stringer]()) {
			return Enum
		}
		return Number
	case kind == reflect.String || kind >= reflect.Float32 && kind <= reflect.Complex128:
		return Text
	case kind == reflect.Array || kind == reflect.Slice:
		return List
	case kind == reflect.Map:
		return Map
	case kind == reflect.Struct:
		return Record
	}
	return Absent
}

// ZeroOf takes a type's zero value apart.
func ZeroOf(t reflect.Type) Datum {
	shape := ShapeOf(t)
	return shape.Data(shape.Zero())
}

// Data takes the value at p apart.
func (s *Shape) Data(p unsafe.Pointer) (d Datum) {
	if s.kind == reflect.Interface && !isNil(p) {
		d.Held = s.at(p).Elem().Type()
	}
	s, p = s.concrete(p)
	if s.isOpaque(p) {
		return Datum{Sort: Text, Text: s.Format(p), Held: d.Held}
	}
	d.Sort = SortOf(s.typ)
	switch d.Sort {
	case Bool:
		if *(*bool)(p) {
			d.Number = 1
		}
	case Enum:
		d.Text = s.Format(p)
		fallthrough
	case Number:
		if v := s.at(p); v.CanInt() {
			d.Number = v.Int()
		} else {
			d.Number = int64(v.Uint())
		}
	case Text:
		if s.kind == reflect.String {
			d.Text = *(*string)(p)
		} else {
			d.Text = s.Format(p)
		}
	case Node:
		d.Number = int64(*(*model.Node)(p))
		if d.Number == 0 {
			d.Sort = Absent
		}
	case Stamp:
		d.Number = int64((*clock.Reading)(p).Ticks())
	case List:
		d.Items = s.items(p)
	case Map:
		for _, entry := range s.entries(p) {
			d.Keys = append(d.Keys, s.key.Data(entry.key))
			d.Items = append(d.Items, s.elem.Data(entry.value))
		}
	case Record:
		d.Text = s.name
		d.Keys, d.Items = make([]Datum, len(s.fields)), make([]Datum, len(s.fields))
		for i, f := range s.fields {
			d.Keys[i] = Datum{Sort: Text, Text: fieldName(f.name)}
			d.Items[i] = f.shape.Data(unsafe.Add(p, f.offset))
		}
	}
	return d
}

func (s *Shape) items(p unsafe.Pointer) (items []Datum) {
	if s.typ == setType {
		for node := range (*model.Set)(p).All() {
			items = append(items, Datum{Sort: Node, Number: int64(node)})
		}
		return items
	}
	first, count := s.elements(p)
	for i := range count {
		items = append(items, s.elem.Data(s.element(first, i)))
	}
	return items
}
