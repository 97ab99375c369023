package plain

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A variable is external if it exists apart from the values that point to it: a global, a
// sentinel error, a field of the protocol, or what a netip.Addr, time.Time or unique.Handle
// points to. Code may compare such a pointer with ==, so a copy keeps it as it is, and its
// encoding is the variable's identity.
//
// Go does not say where a variable came from. But two runs of a step, each on copies of its
// own, can come by the same address only if the variable is external.

// externals are the known external variables of one type. Being listed keeps a variable
// alive, so that its address is never used for another.
type externals struct {
	count     atomic.Uint64
	byAddress sync.Map // unsafe.Pointer to external
}

type external struct {
	number uint64
	// opaque is set if printing the variable would not end, or would show a library's insides.
	opaque bool
}

// external looks up what the pointer at p points to.
func (s *Shape) external(p unsafe.Pointer) (external, bool) {
	if known := &s.elem.externals; known.count.Load() > 0 {
		if found, ok := known.byAddress.Load(addressAt(p)); ok {
			return found.(external), true
		}
	}
	return external{}, false
}

// owns reports whether the pointer at p, which is not nil, points to a part of the value.
func (s *Shape) owns(p unsafe.Pointer) bool {
	_, isExternal := s.external(p)
	return !isExternal && s.elem.size > 0
}

// Unsure reports whether a value inspected since Reset points to a variable that may be
// external. If so, the step must be run again for [Copier.Learn].
func (c *Copier) Unsure() bool { return len(c.unknown.list) > 0 }

// Learn compares two runs of one step, and reports whether that shows more variables to be
// external. If it does, both runs have copied too much, and the step must be run afresh.
func (c *Copier) Learn(other *Copier) (learnt bool) {
	for _, r := range c.unknown.list {
		if other.unknown.find(r) >= 0 {
			var d digester
			d.follow(r, 1)
			known := &r.shape.externals
			known.byAddress.LoadOrStore(r.address, external{known.count.Add(1), d.opaque})
		}
		// It may also be another goroutine that has learnt this, between the two runs.
		_, known := r.shape.externals.byAddress.Load(r.address)
		learnt = learnt || known
	}
	return learnt
}

// isOpaque reports whether the value at p points to an external variable that cannot be printed.
func (s *Shape) isOpaque(p unsafe.Pointer) bool {
	if s.kind != reflect.Pointer || isNil(p) {
		return false
	}
	variable, _ := s.external(p)
	return variable.opaque
}

// DigestExternals is the sum of the digests of the external variables that the value at p
// points to. It changes if they do.
func (s *Shape) DigestExternals(p unsafe.Pointer) uint64 {
	if p == nil || s.contents&(pointers|interfaces) == 0 {
		return 0
	}
	var sum uint64
	s.walk(p, pointers, func(leaf *Shape, at unsafe.Pointer) {
		if leaf.kind == reflect.Pointer {
			sum += leaf.Digest(at)
		}
	})
	return sum
}
