package plain

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unsafe"
)

// WireLayout describes the type as far as its wire form depends on it: two programs
// can exchange values if their layouts are equal. It fails for a type with a value
// that another process could not rebuild as it was.
func (s *Shape) WireLayout() (string, error) {
	d := layoutDescriber{numbers: map[*Shape]int{}}
	err := d.describe(s, "")
	return d.text.String(), err
}

type layoutDescriber struct {
	text strings.Builder
	// numbers stand for the types that are already described, as a recursive one needs.
	numbers map[*Shape]int
}

func (d *layoutDescriber) describe(s *Shape, path string) error {
	if what := s.boundToProcess(); what != "" && path == "" {
		return fmt.Errorf("it is %s", what)
	} else if what != "" {
		return fmt.Errorf("its field %s is or holds %s", path[1:], what)
	}
	if number, seen := d.numbers[s]; seen {
		fmt.Fprintf(&d.text, "#%d;", number)
		return nil
	}
	d.numbers[s] = len(d.numbers)
	d.text.WriteString(s.kind.String() + "(")
	if s.kind == reflect.Array {
		fmt.Fprint(&d.text, s.typ.Len(), " ")
	}
	for _, f := range s.fields {
		d.text.WriteString(f.name + " ")
		if err := d.describe(f.shape, path+"."+f.name); err != nil {
			return err
		}
	}
	for _, part := range []*Shape{s.key, s.elem} {
		if part == nil {
			continue
		}
		if err := d.describe(part, path); err != nil {
			return err
		}
	}
	d.text.WriteString(");")
	return nil
}

// boundToProcess says what a type is if its values mean nothing in another process.
func (s *Shape) boundToProcess() string {
	switch {
	case s.kind == reflect.Interface:
		return "an interface, and the receiver cannot know the type inside; use a struct with a field for the kind"
	case s.kind == reflect.Func || s.kind == reflect.Chan || s.kind == reflect.UnsafePointer:
		return "a " + s.kind.String()
	case s.typ == reflect.TypeFor[*time.Location]() || s.typ.PkgPath() == "unique" || s.typ.PkgPath() == "weak":
		return fmt.Sprintf("a %v, which == compares by its address; send a number or a string instead", s.typ)
	}
	return ""
}

// The first number of a pointer or map on the wire. A higher one refers back to one
// that has been sent, so that two pointers to one variable stay so.
const (
	wireNil = iota
	wireNew
	wireFirstShared
)

// AppendWire appends the value at p in a form that is the same on every machine. The
// type must have a [Shape.WireLayout], and the value no cycle. It fails for a pointer to
// an external variable, which the type does not show.
func (s *Shape) AppendWire(dst []byte, p unsafe.Pointer) ([]byte, error) {
	var w wireWriter
	dst = w.append(dst, s, p)
	return dst, w.err
}

type wireWriter struct {
	numbers map[wireTarget]uint64
	err     error
}

// A wireTarget is what a pointer or map refers to.
type wireTarget struct {
	shape   *Shape
	address unsafe.Pointer
}

func (w *wireWriter) append(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	switch s.kind {
	case reflect.Struct:
		for _, f := range s.fields {
			dst = w.append(dst, f.shape, unsafe.Add(p, f.offset))
		}
		return dst
	case reflect.String:
		return AppendString(dst, *(*string)(p))
	case reflect.Array:
		return w.elements(dst, s, p)
	case reflect.Slice:
		if isNil(p) {
			return append(dst, wireNil)
		}
		_, count := s.elements(p)
		return w.elements(binary.AppendUvarint(dst, uint64(count)+1), s, p)
	case reflect.Pointer, reflect.Map:
		return w.reference(dst, s, p)
	}
	return appendWireNumber(dst, s, p)
}

// appendWireNumber sends floats as their bits, so that each NaN and both zeros survive.
func appendWireNumber(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	switch s.kind {
	case reflect.Bool:
		return append(dst, *(*byte)(p))
	case reflect.Float32, reflect.Complex64:
		for _, bits := range unsafe.Slice((*uint32)(p), s.size/4) {
			dst = binary.LittleEndian.AppendUint32(dst, bits)
		}
		return dst
	case reflect.Float64, reflect.Complex128:
		for _, bits := range unsafe.Slice((*uint64)(p), s.size/8) {
			dst = binary.LittleEndian.AppendUint64(dst, bits)
		}
		return dst
	}
	v := s.at(p)
	if v.CanInt() {
		return binary.AppendVarint(dst, v.Int())
	}
	return binary.AppendUvarint(dst, v.Uint())
}

func (w *wireWriter) elements(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	first, count := s.elements(p)
	for i := 0; i < count && s.elem.size > 0; i++ {
		dst = w.append(dst, s.elem, s.element(first, i))
	}
	return dst
}

func (w *wireWriter) reference(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	if isNil(p) {
		return append(dst, wireNil)
	}
	if s.kind == reflect.Pointer && s.elem.size > 0 && !s.owns(p) {
		w.err = fmt.Errorf("its %v points to a variable of this process, such as a global; send its value", s.typ)
		return dst
	}
	target := wireTarget{s, addressAt(p)}
	if number, seen := w.numbers[target]; seen {
		return binary.AppendUvarint(dst, wireFirstShared+number)
	}
	dst = append(dst, wireNew)
	if s.kind == reflect.Pointer {
		dst = w.append(dst, s.elem, target.address)
	} else {
		dst = w.entries(dst, s, p)
	}
	// A target gets its number once it is whole, so no bytes can describe a cycle.
	if w.numbers == nil {
		w.numbers = map[wireTarget]uint64{}
	}
	w.numbers[target] = uint64(len(w.numbers))
	return dst
}

func (w *wireWriter) entries(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	dst = binary.AppendUvarint(dst, uint64(s.at(p).Len()))
	s.eachEntry(p, func(key, value unsafe.Pointer) {
		dst = w.append(dst, s.key, key)
		dst = w.append(dst, s.elem, value)
	})
	return dst
}
