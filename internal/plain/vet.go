package plain

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// maxDepth is how deeply references may nest before they count as a cycle.
const maxDepth = 10_000

// An inspection is what has been found in the value that a [Copier] is looking at.
type inspection struct {
	// path has the field at each level of references.
	path []string
	// visited are the pointers and maps, and finished says of each whether it has been left.
	visited  numbering
	finished []bool
	owned    int // how many pointers to parts of the value have been met
	spans    []span
	// held is what was found inside interfaces.
	held    content
	tooDeep bool
	problem error
}

// A span is the array of a slice up to its capacity, or the variable of a pointer.
type span struct {
	start, size uintptr
	field       string
}

// Vet finds what would make a copy of the state at p behave unlike the original.
func (c *Copier) Vet(s *Shape, p unsafe.Pointer, clocked bool) error {
	if s.contents&(hazards|maps) == 0 && !s.mayOverlap {
		return nil
	}
	if err := c.inspect(s, p, clocked); err != nil {
		return err
	}
	if c.inspection.held&durables != 0 {
		return errors.New("it has a durable field inside an interface, where a restart would not keep it")
	}
	return overlap(c.inspection.spans)
}

// Seal vets and detaches the message at p. Its parts may share memory, as a real
// network would separate them too.
func (c *Copier) Seal(s *Shape, p unsafe.Pointer, clocked bool) error {
	if s.contents&hazards != 0 {
		if err := c.inspect(s, p, clocked); err != nil {
			return err
		}
	}
	c.Detach(s, p)
	return nil
}

func overlap(spans []span) error {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(spans); i++ {
		a, b := spans[i-1], spans[i]
		if b.start-a.start >= a.size {
			continue
		}
		where := "its field " + a.field
		if a.field == "" {
			where = "it"
		} else if a.field != b.field {
			where = fmt.Sprintf("its fields %s and %s", min(a.field, b.field), max(a.field, b.field))
		}
		return fmt.Errorf("two slices or pointers in %s share memory, if only spare capacity, so that a write or "+
			"append to one can change the other; use slices.Clone or an index", where)
	}
	return nil
}

func (c *Copier) inspect(s *Shape, p unsafe.Pointer, clocked bool) error {
	in := &c.inspection
	in.visited.reset()
	*in = inspection{path: in.path[:0], visited: in.visited, finished: in.finished[:0], spans: in.spans[:0]}
	c.inspectValue(s, p)
	if in.problem == nil && in.held&stamps != 0 && !clocked {
		// Such a stamp only shows at run time, and so did not make the protocol clocked.
		return errors.New("it has a Stamp inside an interface, so About must say Clocked")
	}
	return in.problem
}

// inspectValue goes on after a problem, since that may lie in a variable that turns out
// to be external, and all of those should be learnt at once.
func (c *Copier) inspectValue(s *Shape, p unsafe.Pointer) {
	in := &c.inspection
	if len(in.path) > maxDepth {
		in.refuse("part of a cycle")
		in.tooDeep = true
	}
	for i := 0; i < len(s.references) && !in.tooDeep; i++ {
		leaf := &s.references[i]
		in.path = append(in.path, leaf.name)
		c.inspectLeaf(leaf.shape, unsafe.Add(p, leaf.offset))
		in.path = in.path[:len(in.path)-1]
	}
}

func (c *Copier) inspectLeaf(s *Shape, p unsafe.Pointer) {
	in := &c.inspection
	if s.kind != reflect.Array && isNil(p) {
		return
	}
	switch s.kind {
	case reflect.Slice:
		in.note(addressAt(p), uintptr((*sliceHeader)(p).cap)*s.elem.size)
		c.inspectElements(s, p)
	case reflect.Array:
		c.inspectElements(s, p)
	case reflect.Interface:
		shape, held := s.held(p)
		if shape.kind != reflect.Pointer || isNil(held) || shape.owns(held) {
			in.held |= shape.contents
		}
		c.inspectValue(shape, held)
	case reflect.Pointer:
		if s.owns(p) {
			in.owned++
			c.inspectOnce(s, p)
		}
	case reflect.Map:
		c.inspectOnce(s, p)
	case reflect.Chan:
		in.refuse("a channel")
	default:
		in.refuse("a " + s.kind.String())
	}
}

func (c *Copier) inspectElements(s *Shape, p unsafe.Pointer) {
	if s.elem.Flat() {
		return
	}
	first, count := s.elements(p)
	for i := range count {
		c.inspectValue(s.elem, s.element(first, i))
	}
}

func (c *Copier) inspectOnce(s *Shape, p unsafe.Pointer) {
	in, target := &c.inspection, s.referent(p)
	if i := in.visited.find(target); i >= 0 {
		if !in.finished[i] {
			in.refuse("part of a pointer cycle")
		}
		return
	}
	number := len(in.finished)
	in.visited.add(target)
	in.finished = append(in.finished, false)
	if s.kind == reflect.Map {
		c.inspectEntries(s, p)
	} else {
		if c.made.find(target) < 0 && c.unknown.find(target) < 0 {
			c.unknown.add(target)
		}
		in.note(target.address, s.elem.size)
		c.inspectValue(s.elem, target.address)
	}
	in.finished[number] = true
}

func (c *Copier) inspectEntries(s *Shape, p unsafe.Pointer) {
	in := &c.inspection
	c.MapEntries += s.at(p).Len()
	if s.key.Flat() && s.elem.Flat() {
		return
	}
	s.eachEntry(p, func(key, value unsafe.Pointer) {
		owned := in.owned
		c.inspectValue(s.key, key)
		if in.owned != owned { // such keys have no order but that of their addresses
			in.refuse("a map with pointers in its keys")
		}
		c.inspectValue(s.elem, value)
	})
}

func (in *inspection) note(start unsafe.Pointer, size uintptr) {
	if size > 0 {
		in.spans = append(in.spans, span{uintptr(start), size, cmp.Or(in.path...)})
	}
}

// refuse records the first problem.
func (in *inspection) refuse(what string) {
	if in.problem != nil {
		return
	}
	const longest = 8 // a cycle's path would be endless
	names := slices.DeleteFunc(slices.Clone(in.path), func(name string) bool { return name == "" })
	if len(names) == 0 {
		in.problem = errors.New("it is " + what)
		return
	}
	in.problem = fmt.Errorf("its field %s is %s", strings.Join(names[:min(len(names), longest)], "."), what)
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
