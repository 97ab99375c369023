package compile

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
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
		items := c.expect(args[0], "a list or a map", plain.List, plain.Map)
		return term{typ: numberType, eval: func(e *env) datum { return number(len(items.eval(e).Items)) }}
	case "keys":
		return keysOf(c.expect(args[0], "a map", plain.Map))
	case "values":
		m := c.expect(args[0], "a map", plain.Map)
		return term{typ: listOf(m.elem, true), eval: func(e *env) datum { return list(m.eval(e).Items) }}
	}
	items := c.expect(args[0], "a list (of a map, take keys or values)", plain.List)
	switch name {
	case "first":
		return index(items, constant(numberType, number(0)))
	case "last":
		return index(items, constant(numberType, number(-1)))
	}
	return c.loop(name, items, args[1].(*ast.PredicateNode).Node)
}

func (c *compiler) before(n ast.Node) term {
	if c.withinBefore {
		reject("before(%v) is inside another before, but an expression can look back only one step", n)
	}
	c.readsStep, c.withinBefore = true, true
	reads := c.stateReads
	then := c.compile(n)
	c.withinBefore = false
	if c.stateReads == reads {
		reject("before(%v) changes nothing: put the node inside it, as in before(P1.phase)", then)
	}
	return term{typ: then.typ, eval: then.eval}
}

// loop compiles a function whose second argument is about each item, #, of the first.
func (c *compiler) loop(name string, items term, each ast.Node) term {
	outer := c.nodeLoops
	c.enterLoop(items)
	var body term
	slot := c.bind("#", items.element(), func() {
		if name == "map" {
			body = c.compile(each)
		} else {
			body = c.expect(each, "a condition", plain.Bool)
		}
	})
	c.loops--
	c.nodeLoops = outer
	value := func(e *env, item datum) datum {
		e.slots[slot] = items.elem.check(item)
		return body.eval(e)
	}
	// count stops once so many items have given the wanted answer.
	count := func(e *env, wanted bool, enough int) (found int) {
		all := items.eval(e).Items
		for i := 0; i < len(all) && found < enough; i++ {
			if (value(e, all[i]).Number != 0) == wanted {
				found++
			}
		}
		return found
	}
	switch name {
	case "any":
		return predicate(func(e *env) bool { return count(e, true, 1) == 1 })
	case "none":
		return predicate(func(e *env) bool { return count(e, true, 1) == 0 })
	case "all":
		return predicate(func(e *env) bool { return count(e, false, 1) == 0 })
	case "one":
		return predicate(func(e *env) bool { return count(e, true, 2) == 1 })
	case "count":
		return term{typ: numberType, eval: func(e *env) datum { return number(count(e, true, math.MaxInt)) }}
	case "filter":
		return term{typ: listOf(items.elem, items.unordered), eval: func(e *env) datum {
			fails := func(item datum) bool { return value(e, item).Number == 0 }
			return list(slices.DeleteFunc(slices.Clone(items.eval(e).Items), fails))
		}}
	}
	if body.sort == plain.List || body.sort == plain.Map {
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

// enterLoop refuses loops that would make one test take seconds.
func (c *compiler) enterLoop(items term) {
	c.loops++
	if c.loops > maxLoops {
		reject("any, all, count and the like may be nested only %d deep", maxLoops)
	}
	if items.typ == c.allNodes {
		c.nodeLoops++
	}
	nodes := len(c.sys.Nodes())
	if math.Pow(float64(nodes), float64(c.nodeLoops)) > maxTurns {
		reject("%d loops inside each other over %d nodes would take more than the limit of %s turns in each state",
			c.nodeLoops, nodes, humanize.Comma(maxTurns))
	}
}
