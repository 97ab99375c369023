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
	return e.append(dst, s, p, 1)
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

// An instruction encodes one part of a value. Each shape has a list of them.
type instruction struct {
	operation operation
	offset    uintptr
	shape     *Shape
}

type operation uint8

const (
	encodeWord operation = iota // eight bytes that are mostly zeros
	encodeStamp
	encodeByte
	encodeBytes
	encodeString
	encodeArray
	encodeReference
)

// compile appends the instructions for a value that lies at an offset.
func (s *Shape) compile(program []instruction, offset uintptr) []instruction {
	const unrolled = 16 // elements
	operation := encodeBytes
	switch {
	case s.isStamp:
		operation = encodeStamp
	case s.kind == reflect.Struct:
		for _, f := range s.fields {
			program = f.shape.compile(program, offset+f.offset)
		}
		return program
	case s.kind == reflect.Array && s.typ.Len() <= unrolled:
		for i := range uintptr(s.typ.Len()) {
			program = s.elem.compile(program, offset+i*s.elem.size)
		}
		return program
	case s.kind == reflect.Array:
		operation = encodeArray
	case s.kind == reflect.String:
		operation = encodeString
	case !s.Flat():
		operation = encodeReference
	case s.size == 8:
		operation = encodeWord
	case s.size == 1:
		operation = encodeByte
	}
	return append(program, instruction{operation, offset, s})
}

// append encodes count values that lie side by side.
func (e *encoder) append(dst []byte, s *Shape, first unsafe.Pointer, count int) []byte {
	for i := range uintptr(count) {
		for _, in := range s.program {
			at := unsafe.Add(first, i*s.size+in.offset)
			switch in.operation {
			case encodeWord:
				dst = binary.AppendUvarint(dst, *(*uint64)(at))
			case encodeStamp:
				ticks := (*clock.Reading)(at).Ticks()
				if e.renumber != nil {
					ticks = e.renumber(ticks)
				}
				dst = binary.AppendUvarint(dst, uint64(ticks))
			case encodeByte:
				dst = append(dst, *(*byte)(at))
			case encodeBytes:
				dst = append(dst, bytesAt(at, in.shape.size)...)
			case encodeString:
				dst = AppendString(dst, *(*string)(at))
			case encodeArray:
				dst = e.append(dst, in.shape.elem, at, in.shape.typ.Len())
			case encodeReference:
				dst = e.reference(dst, in.shape, at)
			}
		}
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
		first, count := s.elements(p)
		return e.append(binary.AppendUvarint(dst, uint64(count)), s.elem, first, count)
	case reflect.Interface:
		shape, held := s.held(p)
		return e.append(AppendString(dst, shape.name), shape, held, 1)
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
		return e.append(dst, s.elem, target.address, 1)
	}
	entries := s.restampedEntries(p, e.renumber)
	dst = binary.AppendUvarint(dst, uint64(len(entries)))
	for _, entry := range entries {
		dst = e.append(append(dst, entry.encodedKey...), s.elem, entry.value, 1)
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
