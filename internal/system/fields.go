package system

import (
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/plain"
)

// fields are all of the protocol's own.
func (p Protocol) fields() []plain.Part {
	variable := reflect.New(p.value.Type())
	variable.Elem().Set(p.value)
	return plain.ShapeOf(p.value.Type()).Parts(variable.UnsafePointer())
}

func digestsOf(fields []plain.Part) (digests []uint64) {
	for _, field := range fields {
		digests = append(digests, field.Shape.Digest(field.At))
	}
	return digests
}

// RememberFields returns a function that fails, with a [*Mistake], if the protocol's fields have
// changed since. [Stepper.Verify] names the step that does so, but most steps are run without
// it, and once one of those has set a flag, setting it again is no change.
func (s *System) RememberFields() (unchanged func() error) {
	fields := s.protocol.fields()
	first := digestsOf(fields)
	// Each new System calls Validate, which may fill in a field afresh.
	_, _ = New(s.protocol, s.settings) // s shows that it does not fail
	second := digestsOf(fields)
	return func() error {
		for i, digest := range digestsOf(fields) {
			if first[i] == second[i] && digest != first[i] {
				return &Mistake{"a step or rule", changesShared(nameOf(fields[i]))}
			}
		}
		return nil
	}
}

// settleConstants turns renumbering off if the protocol has a stamp of its own, such as a
// limit. Comparing with that reads a number, and no renumbering would move it.
func (s *System) settleConstants() error {
	isConstant := func(field plain.Part) bool { return field.Shape.HasNonzeroStamp(field.At) }
	if s.about.Clocked && slices.ContainsFunc(s.protocol.fields(), isConstant) {
		s.stampReads.seen.Store(true)
		s.stampReads.keepNumbers.Store(true)
	}
	return nil
}
