package plain

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// A Field is one named part of a value, as text.
type Field struct {
	Name, Value string
	IsZero      bool
}

// Fields prints each field of the struct at p. Any other value is one field
// named "value".
func (s *Shape) Fields(p unsafe.Pointer) []Field {
	s, p = s.concrete(p)
	if !s.showsFields() {
		return []Field{{"value", s.Format(p), s.at(p).IsZero()}}
	}
	fields := make([]Field, len(s.fields))
	for i, f := range s.fields {
		at := unsafe.Add(p, f.offset)
		fields[i] = Field{fieldName(f.name), f.shape.Format(at), f.shape.at(at).IsZero()}
	}
	return fields
}

// Variables is [Shape.Fields], but a field that is itself a struct, with no String method,
// gives one for each of its own. They are named as an expression would have them: voter.queue.
func (s *Shape) Variables(p unsafe.Pointer) (variables []Field) {
	fields := s.Fields(p)
	s, p = s.concrete(p)
	if !s.showsFields() {
		return fields
	}
	for i, f := range s.fields {
		at := unsafe.Add(p, f.offset)
		if f.shape.kind != reflect.Struct || len(f.shape.fields) == 0 || f.shape.isStringer() {
			variables = append(variables, fields[i])
			continue
		}
		for _, inner := range f.shape.Variables(at) {
			inner.Name = fields[i].Name + "." + inner.Name
			variables = append(variables, inner)
		}
	}
	return variables
}

// fieldName is how reports spell a Go field: TS is ts, and VotedFor is votedFor.
func fieldName(goName string) string {
	if goName == strings.ToUpper(goName) {
		return strings.ToLower(goName)
	}
	letters := []rune(goName)
	letters[0] = unicode.ToLower(letters[0])
	return string(letters)
}

// Headline prints a message: by its String method, or else as its kind followed
// by the fields that are not zero, "REQUEST ts=1". The kind is a first field
// called Kind or Type, or else the name of the type.
func (s *Shape) Headline(p unsafe.Pointer) string {
	s, p = s.concrete(p)
	if s.kind != reflect.Struct || s.isStringer() {
		return strings.Trim(s.Format(p), `"`)
	}
	fields := s.Fields(p)
	words := []string{strings.ToUpper(s.typ.Name())}
	if len(fields) > 0 && (fields[0].Name == "kind" || fields[0].Name == "type") {
		words[0], fields = strings.Trim(fields[0].Value, `"`), fields[1:]
	}
	for _, f := range fields {
		if !f.IsZero {
			words = append(words, f.Name+"="+f.Value)
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Format prints the value at p on one line.
func (s *Shape) Format(p unsafe.Pointer) string {
	s, p = s.concrete(p)
	switch {
	case s.isStamp:
		return strconv.Itoa((*clock.Reading)(p).Ticks())
	case s.isStringer():
		// A method that sorts its receiver must not change the original.
		return fmt.Sprint(s.at(s.Copy(p)).Addr().Interface()) // which survives a panic in String
	case s.isOpaque(p) && s.elem.isStringer():
		return fmt.Sprint(s.at(p).Interface())
	}
	var parts []string
	switch s.kind {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan:
		if !isNil(p) {
			return s.typ.String()
		}
		return "nil"
	case reflect.String:
		return fmt.Sprintf("%q", *(*string)(p))
	case reflect.Array, reflect.Slice:
		first, count := s.elements(p)
		for i := range count {
			parts = append(parts, s.elem.Format(s.element(first, i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Map:
		for _, entry := range s.entries(p) {
			parts = append(parts, s.key.Format(entry.key)+":"+s.elem.Format(entry.value))
		}
	case reflect.Struct:
		for _, f := range s.Fields(p) {
			parts = append(parts, f.Name+":"+f.Value)
		}
	default:
		return fmt.Sprint(s.at(p).Interface())
	}
	return "{" + strings.Join(parts, " ") + "}"
}

// concrete follows pointers and interfaces for as long as they are neither nil nor opaque.
func (s *Shape) concrete(p unsafe.Pointer) (*Shape, unsafe.Pointer) {
	for {
		switch {
		case s.kind == reflect.Pointer && !isNil(p) && !s.isOpaque(p):
			s, p = s.elem, addressAt(p)
		case s.kind == reflect.Interface && !isNil(p):
			s, p = s.held(p)
		default:
			return s, p
		}
	}
}

func (s *Shape) isStringer() bool {
	_, ok := s.nilPointer.(fmt.Stringer)
	return ok
}

// showsFields reports whether a value is printed field by field. A struct with a String
// method is, if it exports any.
func (s *Shape) showsFields() bool {
	return s.kind == reflect.Struct && (!s.isStringer() || s.hasExportedField())
}

func (s *Shape) hasExportedField() bool {
	for f := range s.typ.Fields() {
		if f.IsExported() {
			return true
		}
	}
	return false
}
