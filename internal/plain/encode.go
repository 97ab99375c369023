package plain

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"
)

// Append encodes the value at p, which must be copyable. Two values of one type
// have the same encoding only if they are the same, and none is a prefix of another.
func (s *Shape) Append(dst []byte, p unsafe.Pointer) []byte {
	var e encoder
	return e.append(dst, s, p)
}

type encoder struct {
	numbers map[referent]uint64
}

func (e *encoder) append(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	switch s.kind {
	case reflect.Struct:
		for i := range s.fields {
			f := &s.fields[i]
			dst = e.append(dst, f.shape, unsafe.Add(p, f.offset))
		}
		return dst
	case reflect.String:
		return AppendString(dst, *(*string)(p))
	case reflect.Array:
		return e.elements(dst, s, p)
	case reflect.Slice, reflect.Interface, reflect.Pointer, reflect.Map, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if isNil(p) {
			return append(dst, 0)
		}
		return e.reference(append(dst, 1), s, p)
	case reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64:
		if s.size == 8 {
			return binary.AppendUvarint(dst, *(*uint64)(p))
		}
	}
	return append(dst, unsafe.Slice((*byte)(p), s.size)...)
}

// AppendString encodes text so that its end is known.
func AppendString(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func (e *encoder) elements(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	first, count := s.elements(p)
	if s.kind == reflect.Slice {
		dst = binary.AppendUvarint(dst, uint64(count))
	}
	for i := range count {
		dst = e.append(dst, s.elem, s.element(first, i))
	}
	return dst
}

func (e *encoder) reference(dst []byte, s *Shape, p unsafe.Pointer) []byte {
	switch s.kind {
	case reflect.Slice:
		return e.elements(dst, s, p)
	case reflect.Interface:
		held := s.at(p).Elem()
		shape := ShapeOf(held.Type())
		return e.append(AppendString(dst, shape.name), shape, shape.spill(held))
	}
	target := referent{s, *(*unsafe.Pointer)(p)}
	number, seen := e.numbers[target]
	if dst = binary.AppendUvarint(dst, number); seen {
		return dst
	}
	if e.numbers == nil {
		e.numbers = map[referent]uint64{}
	}
	e.numbers[target] = uint64(len(e.numbers) + 1)
	if s.kind == reflect.Pointer {
		return e.append(dst, s.elem, target.address)
	}
	entries := s.entries(p)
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
func (s *Shape) entries(p unsafe.Pointer) []entry {
	m := s.at(p)
	n := m.Len()
	keys, values := reflect.MakeSlice(reflect.SliceOf(s.key.typ), n, n), reflect.MakeSlice(reflect.SliceOf(s.elem.typ), n, n)
	entries := make([]entry, 0, n)
	encoded := make([]byte, 0, 4*n)
	for it := m.MapRange(); it.Next(); {
		key, value := keys.Index(len(entries)), values.Index(len(entries))
		key.SetIterKey(it)
		value.SetIterValue(it)
		start := len(encoded)
		encoded = s.key.Append(encoded, key.Addr().UnsafePointer())
		entries = append(entries, entry{encoded[start:], key.Addr().UnsafePointer(), value.Addr().UnsafePointer()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.encodedKey, b.encodedKey) })
	return entries
}
