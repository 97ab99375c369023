package plain

import (
	"reflect"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// HasNonzeroStamp reports whether the value at p, which need not be copyable, leads to one.
func (s *Shape) HasNonzeroStamp(p unsafe.Pointer) bool {
	return s.has(p, func(part *Shape, at unsafe.Pointer) bool {
		return part.isStamp && (*clock.Reading)(at).Ticks() != 0
	})
}

// HasNumberBetween reports whether the value at p leads to a number in a closed range.
func (s *Shape) HasNumberBetween(p unsafe.Pointer, least, most float64) bool {
	return s.has(p, func(part *Shape, at unsafe.Pointer) bool {
		if part.kind < reflect.Int || part.kind > reflect.Float64 || part.size < 4 {
			return false
		}
		var number float64
		switch v := part.at(at); {
		case v.CanInt():
			number = float64(v.Int())
		case v.CanUint():
			number = float64(v.Uint())
		default:
			number = v.Float()
		}
		return least <= number && number <= most
	})
}

// has puts a test to all that [Shape.Digest] looks at.
func (s *Shape) has(p unsafe.Pointer, test func(*Shape, unsafe.Pointer) bool) (found bool) {
	d := digester{visit: func(part *Shape, at unsafe.Pointer) { found = found || test(part, at) }}
	d.value(s, p)
	return found
}
