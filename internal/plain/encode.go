package plain

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// Append encodes the value at p, which must be copyable. Two values of one type
// have the same encoding only if they are the same, and none is a prefix of another.
func (s *Shape) Append(dst []byte, p unsafe.Pointer) []byte { return s.AppendRestamped(dst, p, nil) }

// AppendRestamped encodes what [Shape.Restamp] would return, without making it.
// A nil function changes nothing.
func (s *Shape) AppendRestamped(dst []byte, p unsafe.Pointer, renumber func(int) int) []byte {
	e := encoder{renumber: renumber}
	return e.append(dst, s, p)
}

// AppendString encodes text so that its end is known.
func AppendString(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// The first byte of an encoded reference.
const (
	nilReference byte = iota
	ownReference
	externalReference
)

// An encoder numbers pointers and maps, so that it shows which of them are one and the same.
type encoder struct {
	numbering
	renumber func(int) int
}

func (e *encoder) append(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	for i := range s.leaves {
		leaf, at := s.leaves[i].shape, unsafe.Add(p, s.leaves[i].offset)
		switch {
		case leaf.kind == reflect.Array:
			dst = e.elements(dst, leaf, at)
		case leaf.kind == reflect.String:
			dst = AppendString(dst, *(*string)(at))
		case !leaf.Flat():
			dst = e.reference(dst, leaf, at)
		case leaf.isStamp && e.renumber != nil:
			dst = binary.AppendUvarint(dst, uint64(e.renumber((*clock.Reading)(at).Ticks())))
		case leaf.size == 8:
			dst = binary.AppendUvarint(dst, *(*uint64)(at))
		case leaf.size == 4:
			dst = binary.LittleEndian.AppendUint32(dst, *(*uint32)(at))
		case leaf.size == 1:
			dst = append(dst, *(*byte)(at))
		default:
			dst = append(dst, bytesAt(at, leaf.size)...)
		}
	}
	return dst
}

func (e *encoder) elements(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	first, count := s.elements(p)
	for i := range count {
		dst = e.append(dst, s.elem, s.element(first, i))
	}
	return dst
}

func (e *encoder) reference(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	if isNil(p) {
		return append(dst, nilReference)
	}
	if s.kind == reflect.Pointer && !s.owns(p) {
		variable, _ := s.external(p)
		return binary.AppendUvarint(append(dst, externalReference), variable.number)
	}
	dst = append(dst, ownReference)
	switch s.kind {
	case reflect.Slice:
		return e.elements(binary.AppendUvarint(dst, uint64((*sliceHeader)(p).len)), s, p)
	case reflect.Interface:
		shape, held := s.held(p)
		return e.append(AppendString(dst, shape.name), shape, held)
	case reflect.Pointer, reflect.Map:
		return e.once(dst, s, p)
	default:
		return dst // a func or channel, in an external variable that is being printed
	}
}

func (e *encoder) once(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	target := s.referent(p)
	number := e.find(target)
	dst = binary.AppendUvarint(dst, uint64(number+1))
	if number >= 0 {
		return dst
	}
	e.add(target)
	if s.kind == reflect.Pointer {
		return e.append(dst, s.elem, target.address)
	}
	entries := s.restampedEntries(p, e.renumber)
	dst = binary.AppendUvarint(dst, uint64(len(entries)))
	for _, entry := range entries {
		dst = e.append(append(dst, entry.encodedKey...), s.elem, entry.value)
	}
	return dst
}

type entry struct {
	encodedKey []byte
	key, value unsafe.Pointer
}

// entries lists the map at p in an order that depends on its keys alone.
func (s *Shape) entries(p unsafe.Pointer) []entry { return s.restampedEntries(p, nil) }

func (s *Shape) restampedEntries(p unsafe.Pointer, renumber func(int) int) []entry {
	m := s.at(p)
	n := m.Len()
	if n == 0 {
		return nil
	}
	keys := reflect.MakeSlice(reflect.SliceOf(s.key.typ), n, n)
	values := reflect.MakeSlice(reflect.SliceOf(s.elem.typ), n, n)
	entries := make([]entry, 0, n)
	encoded := make([]byte, 0, 4*n)
	for it := m.MapRange(); it.Next(); {
		key, value := keys.Index(len(entries)), values.Index(len(entries))
		key.SetIterKey(it)
		value.SetIterValue(it)
		next := entry{key: unsafe.Pointer(key.UnsafeAddr()), value: unsafe.Pointer(value.UnsafeAddr())}
		start := len(encoded)
		encoded = s.key.AppendRestamped(encoded, next.key, renumber)
		next.encodedKey = encoded[start:]
		entries = append(entries, next)
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.encodedKey, b.encodedKey) })
	return entries
}
