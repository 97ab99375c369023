package plain

import (
	"reflect"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// A Copier makes the copies that one run of a step is handed, and inspects the values
// that the step hands back. The zero Copier makes the smallest copies.
type Copier struct {
	// Spare is the capacity that each slice but a nil one gets beyond its length.
	Spare int
	// SpareOnly, unless empty, limits Spare to the field with this path; see [Shape.Paths].
	SpareOnly string
	// Scatter gives maps a random order, for the keys that are added later too.
	Scatter bool

	// MapEntries counts those of the maps that were copied or inspected since Reset.
	MapEntries int

	renumber func(int) int
	// originals are the pointers and maps of the value being copied, and copies theirs.
	originals numbering
	copies    []unsafe.Pointer
	// made are the variables that copying has allocated since Reset. unknown are the other
	// ones that inspected values point to, unless they are known to be external.
	made, unknown numbering
	inspection    inspection
}

// Reset begins another run.
func (c *Copier) Reset() {
	c.MapEntries = 0
	if len(c.made.list)+len(c.unknown.list) > 0 {
		c.made.reset()
		c.unknown.reset()
	}
}

// Detach makes the value at p, which has passed [Copier.Vet] or [Copier.Seal], share no
// memory with any other, but for external variables.
func (c *Copier) Detach(s *Shape, p unsafe.Pointer) {
	if !s.Flat() {
		c.detach(s, p)
	}
}

func (c *Copier) detach(s *Shape, p unsafe.Pointer) {
	c.originals.reset()
	c.copies = c.copies[:0]
	for i := range s.references {
		leaf := &s.references[i]
		spare := c.Spare
		if c.SpareOnly != "" && c.SpareOnly != leaf.name {
			spare = 0
		}
		c.leaf(leaf.shape, unsafe.Add(p, leaf.offset), spare)
	}
}

// Detach is that of the zero [Copier].
func (s *Shape) Detach(p unsafe.Pointer) {
	if !s.Flat() {
		new(Copier).detach(s, p)
	}
}

// Copy returns a detached copy of the value at p.
func (s *Shape) Copy(p unsafe.Pointer) unsafe.Pointer {
	copied := s.assigned(p)
	s.Detach(copied)
	return copied
}

// Paths names the fields that assignment does not copy, as in Voter.Queue.
func (s *Shape) Paths() (paths []string) {
	for _, leaf := range s.references {
		if leaf.name != "" {
			paths = append(paths, leaf.name)
		}
	}
	return paths
}

// Restamp returns the value at p, which must be copyable, with every stamp in it
// mapped. The original stays as it is.
func (s *Shape) Restamp(p unsafe.Pointer, renumber func(int) int) unsafe.Pointer {
	if s.contents&(stamps|interfaces) == 0 {
		return p
	}
	c := Copier{renumber: renumber}
	copied := s.assigned(p)
	c.value(s, copied, 0)
	return copied
}

// changes reports whether a value needs more than assignment.
func (c *Copier) changes(s *Shape) bool { return !s.Flat() || c.renumber != nil && s.HasStamps() }

func (c *Copier) value(s *Shape, p unsafe.Pointer, spare int) {
	for i := range s.leaves {
		if leaf := &s.leaves[i]; c.changes(leaf.shape) {
			c.leaf(leaf.shape, unsafe.Add(p, leaf.offset), spare)
		}
	}
}

func (c *Copier) leaf(s *Shape, p unsafe.Pointer, spare int) {
	switch {
	case s.isStamp:
		reading := (*clock.Reading)(p)
		*reading = clock.At(c.renumber(reading.Ticks()))
	case s.kind == reflect.Array:
		c.elements(s, p, spare)
	case isNil(p):
	case s.kind == reflect.Slice:
		s.move(p, spare)
		if spare > 0 && s.elem.bare() {
			s.litter(p)
		}
		c.elements(s, p, spare)
	case s.kind == reflect.Interface:
		shape, held := s.held(p)
		if !shape.inline && c.changes(shape) {
			held = shape.assigned(held)
			*dataWord(p) = held
		}
		c.value(shape, held, spare)
	case s.kind == reflect.Map, s.kind == reflect.Pointer && s.owns(p):
		c.once(s, p, spare)
	}
}

// litter fills the element after the last, where a real program may have left an old one.
func (s *Shape) litter(p unsafe.Pointer) {
	beyond := bytesAt(s.element(s.elements(p)), s.elem.size)
	for i := range beyond {
		beyond[i] = 1
	}
}

func (c *Copier) elements(s *Shape, p unsafe.Pointer, spare int) {
	if !c.changes(s.elem) {
		return
	}
	first, count := s.elements(p)
	for i := range count {
		c.value(s.elem, s.element(first, i), spare)
	}
}

// once copies what a pointer or map refers to, however many refer to it.
func (c *Copier) once(s *Shape, p unsafe.Pointer, spare int) {
	original := s.referent(p)
	if i := c.originals.find(original); i >= 0 {
		*(*unsafe.Pointer)(p) = c.copies[i]
		return
	}
	c.originals.add(original)
	if s.kind == reflect.Map {
		c.entries(s, p, spare)
		return
	}
	variable := s.elem.assigned(original.address)
	*(*unsafe.Pointer)(p) = variable
	c.copies = append(c.copies, variable)
	c.made.add(s.referent(p))
	c.value(s.elem, variable, spare)
}

func (c *Copier) entries(s *Shape, p unsafe.Pointer, spare int) {
	size := s.at(p).Len()
	c.MapEntries += size
	if c.Scatter {
		// Go keeps a small map in the order of insertion, and seven times in eight ranges
		// over it from the start. In a larger one, a random hash decides.
		size = max(size, 48)
	}
	fresh := reflect.MakeMapWithSize(s.typ, size)
	c.copies = append(c.copies, fresh.UnsafePointer())
	s.eachEntry(p, func(key, value unsafe.Pointer) {
		c.value(s.key, key, spare)
		c.value(s.elem, value, spare)
		fresh.SetMapIndex(s.key.at(key), s.elem.at(value))
	})
	s.at(p).Set(fresh)
}
