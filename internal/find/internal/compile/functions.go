package compile

import (
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

var (
	ofOneArgument  = []string{"before", "len", "first", "last", "keys", "values"}
	ofTwoArguments = []string{"any", "all", "none", "one", "count", "filter", "map"}
)

func (c *compiler) call(name string, args []ast.Node) term {
	wanted := 1
	if slices.Contains(ofTwoArguments, name) {
		wanted = 2
	} else if !slices.Contains(ofOneArgument, name) {
		reject("%w", suggest.Unknown("function", name, slices.Concat(ofOneArgument, ofTwoArguments)))
	}
	if len(args) != wanted {
		reject("%s takes %s", name, english.Plural(wanted, "argument", ""))
	}
	switch name {
	case "before":
		return c.before(args[0])
	case "len":
		items := c.expect(args[0], "a list or a map", system.SortList, system.SortMap)
		return term{typ: numberType, eval: func(e *env) datum { return number(len(items.eval(e).Items)) }}
	case "keys":
		return keysOf(c.expect(args[0], "a map", system.SortMap))
	case "values":
		m := c.expect(args[0], "a map", system.SortMap)
		return term{typ: listOf(m.elem, true), eval: func(e *env) datum { return list(m.eval(e).Items) }}
	}
	items := c.expect(args[0], "a list (of a map, take keys or values)", system.SortList)
	switch name {
	case "first":
		return index(items, constant(numberType, number(0)))
	case "last":
		return index(items, constant(numberType, number(-1)))
	}
	return c.loop(name, items, args[1].(*ast.PredicateNode).Node)
}

func (c *compiler) before(n ast.Node) term {
	c.readsStep = true
	reads := c.stateReads
	then := c.compile(n)
	if c.stateReads == reads {
		reject("before(%v) changes nothing: put the node inside it, as in before(P1.phase)", then)
	}
	return term{typ: then.typ, eval: func(e *env) datum {
		now := e.view
		e.view = e.Before
		d := then.eval(e)
		e.view = now
		return d
	}}
}

// loop compiles a function whose second argument is about each item, #, of the first.
func (c *compiler) loop(name string, items term, each ast.Node) term {
	if c.loops++; c.loops > maxLoops {
		reject("any, all, count and the like may be nested only %d deep", maxLoops)
	}
	var body term
	slot := c.bind("#", items.element(), func() {
		if name == "map" {
			body = c.compile(each)
		} else {
			body = c.expect(each, "a condition", system.SortBool)
		}
	})
	c.loops--
	value := func(e *env, item datum) datum {
		e.slots[slot] = items.elem.check(item)
		return body.eval(e)
	}
	some := func(e *env, wanted bool) bool {
		return slices.ContainsFunc(items.eval(e).Items, func(item datum) bool { return (value(e, item).Number != 0) == wanted })
	}
	matching := func(e *env) []datum {
		return slices.DeleteFunc(slices.Clone(items.eval(e).Items), func(item datum) bool { return value(e, item).Number == 0 })
	}
	switch name {
	case "any":
		return predicate(func(e *env) bool { return some(e, true) })
	case "none":
		return predicate(func(e *env) bool { return !some(e, true) })
	case "all":
		return predicate(func(e *env) bool { return !some(e, false) })
	case "one":
		return predicate(func(e *env) bool { return len(matching(e)) == 1 })
	case "count":
		return term{typ: numberType, eval: func(e *env) datum { return number(len(matching(e))) }}
	case "filter":
		return term{typ: listOf(items.elem, items.unordered), eval: func(e *env) datum { return list(matching(e)) }}
	}
	if body.sort == system.SortList || body.sort == system.SortMap {
		reject("map cannot make a list of lists, as of %v", body)
	}
	return term{typ: listOf(body.typ, items.unordered), eval: func(e *env) datum {
		var values []datum
		for _, item := range items.eval(e).Items {
			values = append(values, value(e, item))
		}
		return list(values)
	}}
}
