package plain

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"unsafe"
)

// maxWireDepth keeps the stack small. It is above the depth of any value that can be copied.
const maxWireDepth = 20_000

// wireMemoryPerByte bounds what a value may take in memory for each of its bytes on the
// wire. A nil slice, at one byte for a header of 24, is the worst case without padding.
const wireMemoryPerByte = 64

var errWire = errors.New("the bytes are not a value of the type")

// ReadWire is the inverse of [Shape.AppendWire], and returns a new value. Whatever
// the bytes are, it takes time and memory in proportion to their number.
func (s *Shape) ReadWire(data []byte) (unsafe.Pointer, error) {
	r := wireReader{data: data, memory: uint64(len(data)) * wireMemoryPerByte}
	p := s.Zero()
	r.read(s, p)
	if r.failed || len(r.data) > 0 {
		return nil, errWire
	}
	return p, nil
}

// A wireReader remembers that it has failed, and reads only zeros from then on.
type wireReader struct {
	data    []byte
	failed  bool
	memory  uint64 // how much more may be allocated
	depth   int
	targets []wireTarget
}

func (r *wireReader) require(ok bool) bool {
	if !ok {
		r.failed, r.data = true, nil
	}
	return !r.failed
}

func (r *wireReader) uvarint() uint64 {
	value, size := binary.Uvarint(r.data)
	if !r.require(size > 0) {
		return 0
	}
	r.data = r.data[size:]
	return value
}

// take returns the next bytes, or nil if there are too few.
func (r *wireReader) take(count uint64) []byte {
	if !r.require(count <= uint64(len(r.data))) {
		return nil
	}
	taken := r.data[:count]
	r.data = r.data[count:]
	return taken
}

// reserve reports whether there may be count more values of this size.
func (r *wireReader) reserve(count uint64, size uintptr) bool {
	if size == 0 {
		return r.require(count <= math.MaxInt)
	}
	if !r.require(count <= r.memory/uint64(size)) {
		return false
	}
	r.memory -= count * uint64(size)
	return true
}

func (r *wireReader) read(s *Shape, p unsafe.Pointer) {
	switch s.kind {
	case reflect.Struct:
		for _, f := range s.fields {
			r.read(f.shape, unsafe.Add(p, f.offset))
		}
	case reflect.String:
		*(*string)(p) = string(r.take(r.uvarint()))
	case reflect.Array:
		r.elements(s, p)
	case reflect.Slice, reflect.Pointer, reflect.Map:
		r.depth++
		if r.require(r.depth <= maxWireDepth) {
			r.reference(s, p, r.uvarint())
		}
		r.depth--
	default:
		r.number(s, p)
	}
}

func (r *wireReader) number(s *Shape, p unsafe.Pointer) {
	switch s.kind {
	case reflect.Bool:
		value := r.uvarint()
		*(*bool)(p) = r.require(value <= 1) && value == 1
	case reflect.Float32, reflect.Complex64:
		data := r.take(uint64(s.size))
		for i := 0; i < len(data); i += 4 {
			*(*uint32)(unsafe.Add(p, i)) = binary.LittleEndian.Uint32(data[i:])
		}
	case reflect.Float64, reflect.Complex128:
		data := r.take(uint64(s.size))
		for i := 0; i < len(data); i += 8 {
			*(*uint64)(unsafe.Add(p, i)) = binary.LittleEndian.Uint64(data[i:])
		}
	default:
		r.integer(s.at(p))
	}
}

func (r *wireReader) integer(v reflect.Value) {
	if v.CanUint() {
		value := r.uvarint()
		r.require(!v.OverflowUint(value))
		v.SetUint(value)
		return
	}
	value, size := binary.Varint(r.data)
	if r.require(size > 0 && !v.OverflowInt(value)) {
		r.data = r.data[size:]
		v.SetInt(value)
	}
}

func (r *wireReader) elements(s *Shape, p unsafe.Pointer) {
	first, count := s.elements(p)
	for i := 0; i < count && s.elem.size > 0 && !r.failed; i++ {
		r.read(s.elem, s.element(first, i))
	}
}

// reference reads the rest of a slice, pointer or map, given its first number.
func (r *wireReader) reference(s *Shape, p unsafe.Pointer, first uint64) {
	switch {
	case first == wireNil:
	case s.kind == reflect.Slice:
		if count := first - 1; r.reserve(count, s.elem.size) {
			s.at(p).Set(reflect.MakeSlice(s.typ, int(count), int(count)))
			r.elements(s, p)
		}
	case first >= wireFirstShared:
		number := first - wireFirstShared
		if r.require(number < uint64(len(r.targets)) && r.targets[number].shape == s) {
			*(*unsafe.Pointer)(p) = r.targets[number].address
		}
	default:
		r.target(s, p)
		r.targets = append(r.targets, wireTarget{s, addressAt(p)})
	}
}

// target reads what the pointer or map at p is the first to refer to.
func (r *wireReader) target(s *Shape, p unsafe.Pointer) {
	if s.kind == reflect.Pointer {
		if r.reserve(1, s.elem.size) {
			*(*unsafe.Pointer)(p) = s.elem.Zero()
			r.read(s.elem, addressAt(p))
		}
		return
	}
	count := r.uvarint()
	m := s.at(p)
	m.Set(reflect.MakeMap(s.typ))
	for i := uint64(0); i < count && r.reserve(1, s.key.size+s.elem.size); i++ {
		key, value := s.key.Zero(), s.elem.Zero()
		r.read(s.key, key)
		r.read(s.elem, value)
		m.SetMapIndex(s.key.at(key), s.elem.at(value))
		r.require(uint64(m.Len()) == i+1) // no key comes twice
	}
}
