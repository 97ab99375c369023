package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/model"
)

func (c *compiler) member(n *ast.MemberNode) term {
	owner := c.compile(n.Node)
	name, isName := n.Property.(*ast.StringNode)
	switch {
	case owner.sort == plain.Map:
		return c.lookUp(owner, c.compile(n.Property))
	case owner.sort == plain.List && !isName:
		return index(owner, c.expect(n.Property, "a position, counted from 0", plain.Number))
	case owner.sort == plain.Node && isName:
		return c.ofNode(owner, name.Value)
	case owner.sort != plain.Record || !isName:
		reject("%v is %v, so there is no %v", owner, owner.typ, n)
	}
	t := pick(owner, name.Value, owner.fields)
	if readField := owner.readField[name.Value]; readField != nil {
		read := c.remember(1, func(e *env, _ int) datum { return readField(e) })
		return part(t, func(e *env) datum { return read(e, 0) })
	}
	return part(t, func(e *env) datum { return field(owner.eval(e), name.Value) })
}

func (c *compiler) ofNode(owner term, name string) term {
	fields := c.nodeFields()
	if fields[name].typ == nil && c.phase.words[name] {
		reject("%v has no field %q; write %[1]v.phase == %[2]q", owner, name)
	}
	f := pick(owner, name, fields)
	c.needsBound = c.needsBound || f.needsBound
	c.readsClocks = c.readsClocks || f.isClock
	c.stateReads++
	if f.refusal != "" {
		reject("%v.%s: %s", owner, name, f.refusal)
	}
	c.doubt(f.doubt)
	nodes := c.sys.Nodes()
	read := c.remember(len(nodes), func(e *env, index int) datum { return f.read(e, nodes[index]) })
	return part(f.typ, func(e *env) datum {
		if n := model.Node(owner.eval(e).Number); c.sys.Has(n) {
			return read(e, c.sys.Index(n))
		}
		return datum{}
	})
}

func pick[T any](owner term, name string, fields map[string]T) T {
	f, ok := fields[name]
	if !ok {
		known, hint := slices.Sorted(maps.Keys(fields)), ""
		if nearest, ok := suggest.Nearest(name, known); ok {
			hint = fmt.Sprintf(" (did you mean %q?)", nearest)
		}
		reject("%v has no field %q%s; it has %s", owner, name, hint, strings.Join(known, ", "))
	}
	return f
}

// part is a term that takes something out of the protocol's values.
func part(t *typ, eval func(*env) datum) term {
	return term{typ: t, eval: func(e *env) datum { return t.check(eval(e)) }}
}

// index counts a negative position from the end.
func index(items, position term) term {
	if items.unordered {
		reject("%v is in no particular order; use any, all or count", items)
	}
	return part(items.elem, func(e *env) datum {
		all, at := items.eval(e).Items, position.eval(e)
		if at.Number < 0 {
			at.Number += int64(len(all))
		}
		if absent(at) || at.Number < 0 || at.Number >= int64(len(all)) {
			return datum{}
		}
		return all[at.Number]
	})
}

func (c *compiler) lookUp(m, key term) term {
	keys := keysOf(m).element()
	key = key.against(keys)
	equal, zero := c.equality(keys, key), m.elem.zero()
	return part(m.elem, func(e *env) datum {
		entries, wanted := m.eval(e), key.eval(e)
		if i := slices.IndexFunc(entries.Keys, func(k datum) bool { return equal(k, wanted) }); i >= 0 {
			return entries.Items[i]
		}
		return zero
	})
}

func keysOf(m term) term {
	return term{typ: listOf(m.key, true), source: m.source, eval: func(e *env) datum { return list(m.eval(e).Keys) }}
}
