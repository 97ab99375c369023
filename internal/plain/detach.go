package plain

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// maxDepth is how deeply slices may nest before they count as a cycle.
const maxDepth = 10_000

// An UncopyableError names the part of a value that cannot be copied.
type UncopyableError struct {
	// Field is a path such as ".Peers.Notify", and empty for the whole value.
	Field string
	What  string
}

func (e *UncopyableError) Error() string {
	if e.Field == "" {
		return "it is " + e.What
	}
	return fmt.Sprintf("its field %s is %s", e.Field[1:], e.What)
}

// Detach makes the value at p share no memory with any other.
func (s *Shape) Detach(p unsafe.Pointer) error {
	if s.Flat() {
		return nil
	}
	d := detacher{wanted: references}
	if err := d.detach(s, p); err != nil {
		return err
	}
	return nil
}

// Restamp returns a copy of the value at p, which must be copyable, with every
// stamp in it mapped.
func (s *Shape) Restamp(p unsafe.Pointer, renumber func(int) int) unsafe.Pointer {
	d := detacher{wanted: references | stamps, renumber: renumber}
	copied := s.spill(s.at(p))
	_ = d.detach(s, copied)
	return copied
}

type detacher struct {
	renumber func(int) int
	wanted   content
	copies   map[referent]unsafe.Pointer // nil while the copy is being made
	depth    int
	// held is what was found inside interfaces.
	held content

	// For Vet: the memory seen so far, and the outermost field being looked at.
	vetting  bool
	spans    []span
	field    string
	followed int // pointers and maps
}

func (d *detacher) detach(s *Shape, p unsafe.Pointer) *UncopyableError {
	switch {
	case s.contents&d.wanted == 0:
		return nil
	case s.isStamp:
		reading := (*clock.Reading)(p)
		*reading = clock.At(d.renumber(reading.Ticks()))
		return nil
	case s.kind == reflect.Struct:
		for _, f := range s.fields {
			if d.depth == 0 {
				d.field = f.name
			}
			if err := d.detach(f.shape, unsafe.Add(p, f.offset)); err != nil {
				if d.depth < 8 { // a cycle's path would be endless
					err.Field = "." + f.name + err.Field
				}
				return err
			}
		}
		return nil
	case s.kind == reflect.Array:
		return d.elements(s, p)
	case isNil(p) || s.typ == sentinelType:
		return nil
	}
	if d.depth++; d.depth > maxDepth {
		d.depth--
		return &UncopyableError{What: "part of a cycle"}
	}
	err := d.reference(s, p)
	d.depth--
	return err
}

func (d *detacher) reference(s *Shape, p unsafe.Pointer) *UncopyableError {
	switch s.kind {
	case reflect.Slice:
		// Growing a full slice moves it, in one allocation.
		v := s.at(p)
		d.note(v.UnsafePointer(), uintptr(v.Len())*s.elem.size)
		if v.SetCap(v.Len()); v.Len() > 0 {
			v.Grow(1)
		}
		return d.elements(s, p)
	case reflect.Interface:
		held := s.at(p).Elem()
		shape := ShapeOf(held.Type())
		spilled := shape.spill(held)
		d.held |= shape.contents
		err := d.detach(shape, spilled)
		s.at(p).Set(shape.at(spilled))
		return err
	case reflect.Pointer, reflect.Map:
		return d.once(s, p)
	case reflect.Chan:
		return &UncopyableError{What: "a channel"}
	default:
		return &UncopyableError{What: "a " + s.kind.String()}
	}
}

func (d *detacher) elements(s *Shape, p unsafe.Pointer) *UncopyableError {
	if s.elem.contents&d.wanted == 0 {
		return nil
	}
	first, count := s.elements(p)
	for i := range count {
		if err := d.detach(s.elem, s.element(first, i)); err != nil {
			return err
		}
	}
	return nil
}

// once copies what a pointer or map refers to, however many refer to it.
func (d *detacher) once(s *Shape, p unsafe.Pointer) (err *UncopyableError) {
	d.followed++
	address := (*unsafe.Pointer)(p)
	original := referent{s, *address}
	if copied, ok := d.copies[original]; ok {
		if copied == nil {
			return &UncopyableError{What: "part of a pointer cycle"}
		}
		*address = copied
		return nil
	}
	if d.copies == nil {
		d.copies = map[referent]unsafe.Pointer{}
	}
	d.copies[original] = nil
	if s.kind == reflect.Map {
		err = d.entries(s, s.at(p))
	} else {
		d.note(*address, s.elem.size)
		*address = s.elem.spill(s.elem.at(*address))
		err = d.detach(s.elem, *address)
	}
	d.copies[original] = *address
	return err
}

func (d *detacher) entries(s *Shape, m reflect.Value) *UncopyableError {
	fresh := reflect.MakeMapWithSize(s.typ, m.Len())
	key, value := reflect.New(s.key.typ), reflect.New(s.elem.typ)
	for entry := m.MapRange(); entry.Next(); {
		key.Elem().SetIterKey(entry)
		value.Elem().SetIterValue(entry)
		followed := d.followed
		if err := d.detach(s.key, key.UnsafePointer()); err != nil {
			return err
		}
		// Such keys have no order but that of their addresses.
		if d.followed != followed || s.key.contents&(hazards|interfaces) == hazards {
			return &UncopyableError{What: "a map with pointers in its keys"}
		}
		if err := d.detach(s.elem, value.UnsafePointer()); err != nil {
			return err
		}
		fresh.SetMapIndex(key.Elem(), value.Elem())
	}
	m.Set(fresh)
	return nil
}
