package plain

import (
	"reflect"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// AppendStamps appends the number of each stamp in the value at p, which must be
// copyable. Equal values give equal lists. Only maps and interfaces cost allocations.
func (s *Shape) AppendStamps(dst []int, p unsafe.Pointer) []int {
	switch {
	case s.contents&(stamps|interfaces) == 0:
		return dst
	case s.isStamp:
		return append(dst, (*clock.Reading)(p).Ticks())
	}
	switch s.kind {
	case reflect.Struct:
		for _, f := range s.fields {
			dst = f.shape.AppendStamps(dst, unsafe.Add(p, f.offset))
		}
	case reflect.Array, reflect.Slice:
		first, count := s.elements(p)
		for i := range count {
			dst = s.elem.AppendStamps(dst, s.element(first, i))
		}
	case reflect.Map:
		for _, entry := range s.entries(p) {
			dst = s.elem.AppendStamps(s.key.AppendStamps(dst, entry.key), entry.value)
		}
	case reflect.Pointer, reflect.Interface:
		if held, at := s.concrete(p); held != s {
			return held.AppendStamps(dst, at)
		}
	}
	return dst
}
