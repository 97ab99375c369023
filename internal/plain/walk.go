package plain

import (
	"reflect"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// AppendStamps appends the number of each stamp in the value at p, which must be
// copyable. Equal values give equal lists. Only maps cost allocations.
func (s *Shape) AppendStamps(dst []int, p unsafe.Pointer) []int {
	if s.contents&(maps|interfaces|pointers) == 0 {
		return s.appendStamps(dst, p, 1)
	}
	s.walk(p, stamps, func(leaf *Shape, at unsafe.Pointer) {
		if leaf.isStamp {
			dst = append(dst, (*clock.Reading)(at).Ticks())
		}
	})
	return dst
}

// appendStamps is the quick way for count values that hold no references but slices.
func (s *Shape) appendStamps(dst []int, first unsafe.Pointer, count int) []int {
	for i := range uintptr(count) {
		for _, in := range s.program {
			if !in.shape.HasStamps() {
				continue
			}
			at := unsafe.Add(first, i*s.size+in.offset)
			if in.operation == encodeStamp {
				dst = append(dst, (*clock.Reading)(at).Ticks())
				continue
			}
			elements, length := in.shape.elements(at)
			dst = in.shape.elem.appendStamps(dst, elements, length)
		}
	}
	return dst
}

// walk visits the stamps of a copyable value, and its pointers to external variables.
// It skips the parts that cannot hold what is wanted.
func (s *Shape) walk(p unsafe.Pointer, wanted content, visit func(*Shape, unsafe.Pointer)) {
	for i := range s.leaves {
		leaf, at := s.leaves[i].shape, unsafe.Add(p, s.leaves[i].offset)
		switch {
		case leaf.contents&(wanted|interfaces) == 0:
		case leaf.isStamp:
			visit(leaf, at)
		case leaf.kind == reflect.Array, leaf.kind == reflect.Slice:
			first, count := leaf.elements(at)
			for j := range count {
				leaf.elem.walk(leaf.element(first, j), wanted, visit)
			}
		case isNil(at):
		case leaf.kind == reflect.Map:
			for _, entry := range leaf.entries(at) {
				leaf.key.walk(entry.key, wanted, visit)
				leaf.elem.walk(entry.value, wanted, visit)
			}
		case leaf.kind == reflect.Interface:
			shape, held := leaf.held(at)
			shape.walk(held, wanted, visit)
		case leaf.owns(at):
			leaf.elem.walk(addressAt(at), wanted, visit)
		default:
			visit(leaf, at)
		}
	}
}
