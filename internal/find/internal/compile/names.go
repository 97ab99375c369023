package compile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

var nodeName = regexp.MustCompile(`^[PpSsNn]\d+$`)

func (c *compiler) name(name string) term {
	known := []string{"N", "none", "nodes", "messages", "step"}
	for _, b := range slices.Backward(c.scope) {
		if b.name == name {
			return b.term
		}
		known = append(known, b.name)
	}
	var nodes []datum
	for _, n := range c.sys.Nodes() {
		nodes = append(nodes, node(n))
	}
	switch {
	case nodeName.MatchString(name):
		return c.nodeNamed(strings.Replace(strings.ToUpper(name), "N", "P", 1)) // N1 is P1, as in typed steps
	case name == "N":
		return constant(numberType, number(c.sys.Settings().Nodes))
	case name == "none":
		return constant(noneType, datum{})
	case name == "nodes":
		return constant(c.allNodes, list(nodes))
	case name == "messages":
		c.stateReads++
		view := c.view()
		read := c.remember(1, func(e *env, _ int) datum { return c.inFlight(e, view(e), c.sys.Nodes()...) })
		return term{typ: listOf(c.message, true), eval: func(e *env) datum { return read(e, 0) }}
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
func record(fields map[string]*typ) *typ { return &typ{sort: plain.Record, fields: fields} }

func with(record datum, name string, value datum) datum {
	record.Sort = plain.Record
	record.Keys, record.Items = append(record.Keys, text(name)), append(record.Items, value)
	return record
}

func (c *compiler) step() term {
	c.readsStep = true
	types, reads := map[string]*typ{}, map[string]func(*env) datum{}
	var names []string
	add := func(name string, t *typ, read func(*env) datum) {
		types[name], reads[name] = t, read
		names = append(names, name)
	}
	add("kind", c.stepKind, func(e *env) datum { return text(e.Kind.String()) })
	add("node", nodeType, func(e *env) datum { return node(e.Node) })
	add("from", nodeType, func(e *env) datum { return node(e.Message.From) })
	add("entered", boolType, func(e *env) datum { return truth(e.Actions.Entered) })
	add("steppedDown", boolType, func(e *env) datum { return truth(e.Actions.SteppedDown) })
	add("gaveUp", boolType, func(e *env) datum { return truth(e.Actions.GaveUp) })
	add("armed", listOf(c.timer, true), func(e *env) datum { return timerNames(e.Actions.Armed) })
	add("timer", c.timer, func(e *env) datum {
		if e.Kind != model.Timer {
			return datum{}
		}
		return text(e.Timer)
	})
	add("msg", c.message, func(e *env) datum {
		if e.Message.IsNotice() {
			return datum{}
		}
		return c.messageData(e, e.Message)
	})
	whole := c.remember(1, func(e *env, _ int) (step datum) {
		for _, name := range names {
			step = with(step, name, reads[name](e))
		}
		return step
	})
	return term{typ: record(types), eval: func(e *env) datum { return whole(e, 0) }, readField: reads}
}

func timerNames(timers []system.Timer) datum {
	var names []datum
	for _, timer := range timers {
		names = append(names, text(timer.Name))
	}
	return list(names)
}

// ownFields are those of the protocol's S or M, as traces show them.
func ownFields(t *typ) map[string]*typ {
	if t.sort == plain.Record && !t.mixed {
		return maps.Clone(t.fields)
	}
	return map[string]*typ{"value": t}
}

func asRecord(d datum) datum {
	if d.Sort == plain.Record {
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

func (c *compiler) messageData(e *env, m system.Message) datum {
	d := asRecord(m.Body.Data())
	const added = 4
	d.Keys, d.Items = slices.Grow(d.Keys, added), slices.Grow(d.Items, added)
	d = with(with(d, aside("from", c.body), node(m.From)), aside("to", c.body), node(m.To))
	if name := aside("kind", c.body); c.message.fields[name] != nil {
		d = with(d, name, text(kindOf(m, e.System.Renumbers())))
	}
	return with(d, aside("stamp", c.body), stamp(m.Stamp))
}

// inFlight leaves out the failure detector's notices, which no node sends.
func (c *compiler) inFlight(e *env, view system.View, receivers ...model.Node) datum {
	var messages []datum
	for _, to := range receivers {
		for _, m := range view.Inbox(to) {
			if !m.IsNotice() {
				messages = append(messages, c.messageData(e, m))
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
	isClock    bool
	// doubt, unless empty, says why it may not be what it seems.
	doubt string
}

func (c *compiler) nodeFields() map[string]nodeField {
	fields, view := map[string]nodeField{}, c.view()
	local := func(t *typ, read func(system.Local) datum) nodeField {
		return nodeField{typ: t, read: func(e *env, n model.Node) datum { return read(view(e).Local(n)) }}
	}
	for name, t := range ownFields(c.vars) {
		fields[name] = local(t, func(l system.Local) datum { return field(asRecord(l.Vars.Data()), name) })
	}
	add := func(name string, f nodeField) { fields[aside(name, c.vars)] = f }
	add("phase", nodeField{typ: c.phase, read: func(e *env, n model.Node) datum {
		return text(view(e).Phase(n).String())
	}})
	add("timers", local(listOf(c.timer, true), func(l system.Local) datum { return timerNames(l.Timers) }))
	add("inbox", nodeField{typ: listOf(c.message, !c.sys.KeepsOrder()), read: func(e *env, n model.Node) datum {
		return c.inFlight(e, view(e), n)
	}})
	if c.sys.About().Shared {
		add("shared", local(boolType, func(l system.Local) datum { return truth(l.Shared) }))
	}
	if c.sys.Settings().Faults.Partitions > 0 {
		add("cut", local(boolType, func(l system.Local) datum { return truth(l.Cut) }))
	}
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
		clock := local(stampType, func(l system.Local) datum { return stamp(l.Clock) })
		clock.isClock = true
		add("clock", clock)
	}
	return fields
}
