package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

var nodeName = regexp.MustCompile(`^[PpSs]\d+$`)

func (c *compiler) name(name string) term {
	known := []string{"N", "none", "nodes", "messages", "step"}
	for _, b := range slices.Backward(c.scope) {
		if known = append(known, b.name); b.name == name {
			return b.term
		}
	}
	var nodes []datum
	for _, n := range c.sys.Nodes() {
		nodes = append(nodes, node(n))
	}
	switch {
	case nodeName.MatchString(name):
		return c.nodeNamed(name)
	case name == "N":
		return constant(numberType, number(c.sys.Settings().Nodes))
	case name == "none":
		return constant(noneType, datum{})
	case name == "nodes":
		return constant(listOf(nodeType, false), list(nodes))
	case name == "messages":
		c.stateReads++
		return term{typ: listOf(c.message, true), eval: func(e *env) datum { return c.inFlight(e, c.sys.Nodes()...) }}
	case name == "step":
		return c.step()
	case c.phase.words[name] || c.stepKind.words[name] || c.messageKind.words[name]:
		reject(`unknown name %s; write "%[1]s" in double quotes, and the whole expression in single ones`, name)
	case c.nodeFields()[name].typ != nil:
		reject("unknown name %s; say whose, as in P1.%[1]s", name)
	}
	return reject("%w", suggest.Unknown("name", name, append(known, "P1")))
}

// record is the type of one that the checker supplies.
func record(fields map[string]*typ) *typ { return &typ{sort: system.SortRecord, fields: fields} }

func with(record datum, name string, value datum) datum {
	record.Sort, record.Keys, record.Items = system.SortRecord, append(record.Keys, text(name)), append(record.Items, value)
	return record
}

func (c *compiler) step() term {
	c.readsStep = true
	t := record(map[string]*typ{"kind": c.stepKind, "node": nodeType, "from": nodeType, "msg": c.message, "timer": c.timer})
	return term{typ: t, eval: func(e *env) datum {
		step := with(with(with(datum{}, "kind", text(e.Kind.String())), "node", node(e.Node)), "from", node(e.Message.From))
		if e.Kind == model.Timer {
			step = with(step, "timer", text(e.Timer))
		}
		if !e.Message.IsNotice() {
			step = with(step, "msg", c.messageData(e.Message))
		}
		return step
	}}
}

// ownFields are those of the protocol's S or M, as traces show them.
func ownFields(t *typ) map[string]*typ {
	if t.sort == system.SortRecord && !t.mixed {
		return maps.Clone(t.fields)
	}
	return map[string]*typ{"value": t}
}

func asRecord(d datum) datum {
	if d.Sort == system.SortRecord {
		return d
	}
	return with(datum{}, "value", d)
}

// aside is the name of something that the checker adds to the protocol's own fields.
func aside(name string, own *typ) string {
	if own.fields[name] != nil {
		return "_" + name
	}
	return name
}

func (c *compiler) messageType() *typ {
	fields := ownFields(c.body)
	fields[aside("from", c.body)], fields[aside("to", c.body)] = nodeType, nodeType
	if own := c.body.fields["kind"]; own == nil || !own.isWord() {
		fields[aside("kind", c.body)] = c.messageKind
	}
	if c.sys.About().Clocked {
		fields[aside("stamp", c.body)] = stampType
	}
	return record(fields)
}

func (c *compiler) messageData(m system.Message) datum {
	d := asRecord(m.Body.Data())
	d = with(with(d, aside("from", c.body), node(m.From)), aside("to", c.body), node(m.To))
	if name := aside("kind", c.body); c.message.fields[name] != nil {
		d = with(d, name, text(c.kindOf(m)))
	}
	return with(d, aside("stamp", c.body), stamp(m.Stamp))
}

// inFlight leaves out the failure detector's notices, which no node sends.
func (c *compiler) inFlight(e *env, receivers ...model.Node) datum {
	var messages []datum
	for _, to := range receivers {
		for _, m := range e.view.Inbox(to) {
			if !m.IsNotice() {
				messages = append(messages, c.messageData(m))
			}
		}
	}
	return list(messages)
}

// A nodeField is something that can be read of a node.
type nodeField struct {
	*typ
	read func(*env, model.Node) datum
	// refusal, unless empty, says why it cannot be read in this system.
	refusal string
	// needsBound is whether unbounded rounds do not keep it.
	needsBound bool
	// doubt, unless empty, says why it may not be what it seems.
	doubt string
}

func (c *compiler) nodeFields() map[string]nodeField {
	fields := map[string]nodeField{}
	local := func(t *typ, read func(system.Local) datum) nodeField {
		return nodeField{typ: t, read: func(e *env, n model.Node) datum { return read(e.view.Local(n)) }}
	}
	for name, t := range ownFields(c.vars) {
		fields[name] = local(t, func(l system.Local) datum { return field(asRecord(l.Vars.Data()), name) })
	}
	add := func(name string, f nodeField) { fields[aside(name, c.vars)] = f }
	add("phase", local(c.phase, func(l system.Local) datum { return text(l.Phase.String()) }))
	add("timers", local(listOf(c.timer, true), func(l system.Local) datum {
		var timers []datum
		for _, timer := range l.Timers {
			timers = append(timers, text(timer.Name))
		}
		return list(timers)
	}))
	add("inbox", nodeField{typ: listOf(c.message, !c.sys.KeepsOrder()), read: func(e *env, n model.Node) datum { return c.inFlight(e, n) }})
	requests := local(numberType, func(l system.Local) datum {
		if l.GoneForGood() {
			return datum{}
		}
		return number(l.Requests)
	})
	if f := c.sys.Settings().Faults; f.Leaves > 0 || f.Crashes > 0 && f.Restarts == 0 {
		requests.doubt = "the requests of a node that is down for good are not counted: they are none"
	}
	if c.sys.Unbounded() {
		requests.refusal = "requests are not counted when the rounds are unbounded"
	}
	requests.needsBound = true
	add("requests", requests)
	if c.sys.About().Clocked {
		add("clock", local(stampType, func(l system.Local) datum { return stamp(l.Clock) }))
	}
	return fields
}

func (c *compiler) member(n *ast.MemberNode) term {
	owner := c.compile(n.Node)
	name, isName := n.Property.(*ast.StringNode)
	switch {
	case owner.sort == system.SortMap:
		return c.lookUp(owner, c.compile(n.Property))
	case owner.sort == system.SortList && !isName:
		return index(owner, c.expect(n.Property, "a position, counted from 0", system.SortNumber))
	case owner.sort == system.SortNode && isName:
		return c.ofNode(owner, name.Value)
	case owner.sort != system.SortRecord || !isName:
		reject("%v is %v, so there is no %v", owner, owner.typ, n)
	}
	t := pick(owner, name.Value, owner.fields)
	return part(t, func(e *env) datum { return field(owner.eval(e), name.Value) })
}

func (c *compiler) ofNode(owner term, name string) term {
	f := pick(owner, name, c.nodeFields())
	c.needsBound = c.needsBound || f.needsBound
	if c.stateReads++; f.refusal != "" {
		reject("%v.%s: %s", owner, name, f.refusal)
	}
	c.doubt(f.doubt)
	return part(f.typ, func(e *env) datum {
		if n := model.Node(owner.eval(e).Number); c.sys.Has(n) {
			return f.read(e, n)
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
