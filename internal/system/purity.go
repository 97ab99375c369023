package system

import (
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/plain"
)

// Beyond its own state, a step can reach the protocol's fields and the external variables that
// its state or message points to. All nodes and all runs share those, so it must not change them.

// protocolFields are those that a step could change.
func (st *Stepper) protocolFields() []plain.Part {
	if st.fields != nil {
		return st.fields
	}
	st.fields = []plain.Part{}
	for _, field := range st.sys.protocol.fields() {
		if st.sys.protocol.value.Kind() == reflect.Pointer || !field.Shape.Flat() {
			st.fields = append(st.fields, field)
		}
	}
	return st.fields
}

func (st *Stepper) fieldsMayHoldMaps() bool {
	return slices.ContainsFunc(st.fields, func(field plain.Part) bool { return field.Shape.MayHoldMaps() })
}

func (c *Call) digestExternals() (sum uint64) {
	for _, v := range [...]Value{c.Local.Vars, c.Message.Body} {
		if v.at != nil {
			sum += v.shape.DigestExternals(v.at)
		}
	}
	return sum
}

// digestOutside comes before the call in the frame is run, and changedOutside after.
func (st *Stepper) digestOutside() {
	st.digests = st.digests[:0]
	for _, field := range st.protocolFields() {
		st.digests = append(st.digests, field.Shape.Digest(field.At))
	}
	st.digests = append(st.digests, st.call.digestExternals())
}

func (st *Stepper) changedOutside() *Mistake {
	for i, field := range st.fields {
		if field.Shape.Digest(field.At) != st.digests[i] {
			return st.blameSideEffect(nameOf(field))
		}
	}
	if st.call.digestExternals() != st.digests[len(st.fields)] {
		return st.blameSideEffect("a global variable through a pointer in its state or message")
	}
	return nil
}

func nameOf(field plain.Part) string {
	if field.Name == "" {
		return "the protocol's own value"
	}
	return "the protocol's field " + field.Name
}

func changesShared(what string) string {
	return "changes " + what + ", which all nodes and all runs share. What changes belongs in the state"
}

func (st *Stepper) blameSideEffect(what string) *Mistake {
	mistake := st.sys.remember(st.call, changesShared(what))
	st.sys.watchdog.sideEffect.CompareAndSwap(nil, mistake)
	return mistake
}
