package plain

import (
	"hash/maphash"
	"reflect"
	"unsafe"
)

var digestSeed = maphash.MakeSeed()

// selfChanging are the packages whose types change inside when they are merely used, as a
// logger, a mutex or the local time zone does.
var selfChanging = map[string]bool{
	"context": true, "log": true, "log/slog": true, "os": true, "reflect": true, "sync": true, "testing": true,
	"time": true,
}

// Digest hashes the value at p and all that it refers to, in order to see later whether any of
// that has been written to. The value need not be copyable.
func (s *Shape) Digest(p unsafe.Pointer) uint64 {
	var d digester
	direct := d.value(s, p)
	return direct + d.indirect
}

// Parts returns the name, shape and place of each field of the struct that the value at p
// is or leads to. Any other value is one part without a name.
func (s *Shape) Parts(p unsafe.Pointer) (parts []Part) {
	s, p = s.concrete(p)
	if s.kind != reflect.Struct {
		return []Part{{"", s, p}}
	}
	for _, f := range s.fields {
		parts = append(parts, Part{f.name, f.shape, unsafe.Add(p, f.offset)})
	}
	return parts
}

// A Part is a named value in memory.
type Part struct {
	Name  string
	Shape *Shape
	At    unsafe.Pointer
}

type digester struct {
	// indirect is a sum, so that the order in which maps lead to things does not matter.
	indirect uint64
	seen     map[region]bool // true while it is being hashed
	// opaque is set by a cycle, or by a type that is left out.
	opaque bool
	// visit, unless nil, is shown each value on the way.
	visit func(*Shape, unsafe.Pointer)
}

// A region is so many values side by side.
type region struct {
	referent
	count int
}

func mix(a, b uint64) uint64 { return maphash.Comparable(digestSeed, [2]uint64{a, b}) }

func (d *digester) value(s *Shape, p unsafe.Pointer) (hash uint64) {
	if d.visit != nil {
		d.visit(s, p)
	}
	switch {
	case s.kind == reflect.Struct && selfChanging[s.typ.PkgPath()]:
		d.opaque = true
		return 0
	case s.bare() && s.kind != reflect.Struct && (s.kind != reflect.Array || d.visit == nil):
		return maphash.Bytes(digestSeed, bytesAt(p, s.size))
	case s.kind == reflect.String:
		return maphash.String(digestSeed, *(*string)(p))
	case s.kind == reflect.Struct:
		for _, f := range s.fields {
			hash = mix(hash, d.value(f.shape, unsafe.Add(p, f.offset)))
		}
		return hash
	case s.kind == reflect.Array:
		return d.values(s.elem, p, s.typ.Len())
	case isNil(p):
		return 0
	case s.kind == reflect.Interface:
		return mix(uint64(uintptr(addressAt(p))), d.value(s.held(p)))
	case s.kind == reflect.Slice:
		first, count := s.elements(p)
		d.follow(referent{s.elem, first}, count)
		hash = uint64(count)
	case s.kind == reflect.Pointer:
		d.follow(s.referent(p), 1)
	case s.kind == reflect.Map:
		d.once(region{s.referent(p), -1}, func() (sum uint64) {
			s.eachEntry(p, func(key, value unsafe.Pointer) { sum += mix(d.value(s.key, key), d.value(s.elem, value)) })
			return sum
		})
	}
	return mix(hash, uint64(uintptr(addressAt(p))))
}

func (d *digester) values(s *Shape, first unsafe.Pointer, count int) (hash uint64) {
	if s.bare() && count > 1 && d.visit == nil {
		return maphash.Bytes(digestSeed, bytesAt(first, uintptr(count)*s.size))
	}
	for i := range count {
		hash = mix(hash, d.value(s, unsafe.Add(first, uintptr(i)*s.size)))
	}
	return hash
}

func (d *digester) follow(r referent, count int) {
	if r.shape.Flat() { // it leads nowhere, so it need not be remembered
		d.indirect += mix(uint64(uintptr(r.address)), d.values(r.shape, r.address, count))
		return
	}
	d.once(region{r, count}, func() uint64 { return d.values(r.shape, r.address, count) })
}

func (d *digester) once(memory region, hash func() uint64) {
	if inside, seen := d.seen[memory]; seen {
		d.opaque = d.opaque || inside
		return
	}
	if d.seen == nil {
		d.seen = map[region]bool{}
	}
	d.seen[memory] = true
	contents := hash()
	d.indirect += mix(uint64(uintptr(memory.address)), contents)
	d.seen[memory] = false
}
