package plain

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Durable returns a copy of the value at base in which the fields tagged
// `dmx:"durable"` are those of the value at p. A nil base is the zero value.
func (s *Shape) Durable(base, p unsafe.Pointer) unsafe.Pointer {
	merged := s.Zero()
	if base != nil {
		s.at(merged).Set(s.at(base))
	}
	for i, f := range s.fields {
		field, kept := unsafe.Add(merged, f.offset), unsafe.Add(p, f.offset)
		if s.typ.Field(i).Tag.Get("dmx") != "durable" {
			kept = f.shape.Durable(field, kept)
		}
		f.shape.at(field).Set(f.shape.at(kept))
	}
	return merged
}

// CheckTags refuses a `dmx` tag that [Shape.Durable] would not heed.
func (s *Shape) CheckTags() error {
	if s.kind != reflect.Struct && s.contents&durables != 0 {
		return fmt.Errorf("a `dmx` tag inside a %v has no effect: "+
			"tag a field of the state itself, which must not be a pointer", s.typ)
	}
	for i, f := range s.fields {
		tag, tagged := s.typ.Field(i).Tag.Lookup("dmx")
		if tagged && tag != "durable" {
			return fmt.Errorf("field %s has the tag dmx:%q; the only one is dmx:\"durable\"", f.name, tag)
		}
		if err := f.shape.CheckTags(); !tagged && err != nil {
			return err
		}
	}
	return nil
}
