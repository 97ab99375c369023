package plain

import (
	"reflect"
	"unsafe"
)

// Variables is [Shape.Fields], but a field that is itself a struct, with no String method,
// gives one for each of its own. They are named as an expression would have them: voter.queue.
func (s *Shape) Variables(p unsafe.Pointer) (variables []Field) {
	fields := s.Fields(p)
	s, p = s.concrete(p)
	if s.kind != reflect.Struct || s.isStringer() && !s.hasExportedField() {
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
