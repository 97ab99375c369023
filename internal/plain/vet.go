package plain

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// ErrHiddenStamp is a stamp that only shows at run time, and so did not make the
// protocol clocked.
var ErrHiddenStamp = errors.New("it has a Stamp inside an interface, so About must say Clocked")

// A span is the memory of a slice's elements, or of what a pointer refers to.
type span struct {
	start unsafe.Pointer
	size  uintptr
	field string
}

// Vet finds what would make a copy of the value at p behave unlike the original.
// It may leave the value detached.
func (s *Shape) Vet(p unsafe.Pointer, clocked bool) error {
	if s.contents&hazards == 0 && s.spans < 2 {
		return nil
	}
	var room [8]span
	d := detacher{wanted: references, vetting: true, spans: room[:0]}
	if err := d.detach(s, p); err != nil {
		return err
	}
	slices.SortStableFunc(d.spans, func(a, b span) int { return cmp.Compare(uintptr(a.start), uintptr(b.start)) })
	for i := 1; i < len(d.spans); i++ {
		if a, b := d.spans[i-1], d.spans[i]; uintptr(b.start)-uintptr(a.start) < a.size {
			where := "its field " + a.field
			if a.field == "" {
				where = "it"
			} else if a.field != b.field {
				where = fmt.Sprintf("its fields %s and %s", min(a.field, b.field), max(a.field, b.field))
			}
			return fmt.Errorf("two slices or pointers in %s share memory, which their copies would not; use slices.Clone or an index", where)
		}
	}
	return d.hidden(clocked)
}

// Seal is [Shape.Detach] for a message. Its parts may share memory, as a real
// network would separate them too.
func (s *Shape) Seal(p unsafe.Pointer, clocked bool) error {
	if s.Flat() {
		return nil
	}
	d := detacher{wanted: references}
	if err := d.detach(s, p); err != nil {
		return err
	}
	d.held &^= durables
	return d.hidden(clocked)
}

func (d *detacher) hidden(clocked bool) error {
	switch {
	case d.held&stamps != 0 && !clocked:
		return ErrHiddenStamp
	case d.held&durables != 0:
		return errors.New("it has a durable field inside an interface, where a restart would not keep it")
	}
	return nil
}

func (d *detacher) note(start unsafe.Pointer, size uintptr) {
	if d.vetting && size > 0 {
		d.spans = append(d.spans, span{start, size, d.field})
	}
}

// countSpans is how many a value may have, or 2 for more.
func (s *Shape) countSpans() (count int) {
	switch {
	case s.Flat():
		return 0
	case s.contents&hazards != 0:
		return 2
	case s.kind == reflect.Slice:
		count = 1
	}
	if s.elem != nil {
		count += 2 * s.elem.countSpans()
	}
	for _, f := range s.fields {
		count += f.shape.countSpans()
	}
	return min(count, 2)
}

// CheckTags refuses a `dmx` tag that [Shape.Durable] would not heed.
func (s *Shape) CheckTags() error {
	if s.kind != reflect.Struct && s.contents&durables != 0 {
		return fmt.Errorf("a `dmx` tag inside a %v has no effect: tag a field of the state itself, which must not be a pointer", s.typ)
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
