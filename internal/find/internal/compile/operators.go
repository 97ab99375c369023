package compile

import (
	"cmp"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/plain"
)

func (c *compiler) unary(n *ast.UnaryNode) term {
	if n.Operator == "-" || n.Operator == "+" {
		return c.arithmetic(n.Operator, &ast.IntegerNode{}, n.Node)
	}
	test := c.expect(n.Node, "a condition (to negate a comparison, put it in brackets)", plain.Bool)
	return predicate(func(e *env) bool { return test.eval(e).Number == 0 })
}

// orderings has the results of a comparison that make each operator true.
var orderings = map[string][]int{"<": {-1}, "<=": {-1, 0}, ">=": {0, 1}, ">": {1}}

func (c *compiler) binary(n *ast.BinaryNode) term {
	switch op := n.Operator; op {
	case "&&", "and":
		left, right := c.condition(n.Left), c.condition(n.Right)
		return predicate(func(e *env) bool { return left(e) && right(e) })
	case "||", "or":
		left, right := c.condition(n.Left), c.condition(n.Right)
		return predicate(func(e *env) bool { return left(e) || right(e) })
	case "==", "!=":
		left, right := agree(c.compile(n.Left), c.compile(n.Right))
		equal, wanted := c.equality(left, right), op == "=="
		return predicate(func(e *env) bool { return equal(left.eval(e), right.eval(e)) == wanted })
	case "<", "<=", ">", ">=":
		left, right := agree(c.compile(n.Left), c.compile(n.Right))
		compare, wanted := c.order(left, right), orderings[op]
		return predicate(func(e *env) bool {
			a, b := left.eval(e), right.eval(e)
			return !absent(a) && !absent(b) && slices.Contains(wanted, compare(a, b))
		})
	case "in":
		return c.membership(c.compile(n.Left), c.expect(n.Right, "a list or a map", plain.List, plain.Map))
	case "+", "-", "*", "/", "%":
		return c.arithmetic(op, n.Left, n.Right)
	}
	return reject("the operator %s is not supported", n.Operator)
}

func (c *compiler) membership(item, items term) term {
	if items.sort == plain.Map {
		items = keysOf(items)
	}
	alone := &ast.ArrayNode{Nodes: []ast.Node{item.source}}
	items = items.against(term{typ: listOf(item.typ, false), source: alone, as: item.as})
	if items.as == nil {
		item = item.against(items.element())
	}
	equal := c.equality(item, items.element())
	return predicate(func(e *env) bool {
		wanted := item.eval(e)
		return slices.ContainsFunc(items.eval(e).Items, func(d datum) bool { return equal(wanted, d) })
	})
}

var arithmetic = map[string]func(a, b int64) int64{
	"+": func(a, b int64) int64 { return a + b },
	"-": func(a, b int64) int64 { return a - b },
	"*": func(a, b int64) int64 { return a * b },
	"/": func(a, b int64) int64 { return a / b },
	"%": func(a, b int64) int64 { return a % b },
}

func (c *compiler) arithmetic(op string, leftNode, rightNode ast.Node) term {
	left, right := c.numeric(c.compile(leftNode)), c.numeric(c.compile(rightNode))
	apply := arithmetic[op]
	if divisor, written := rightNode.(*ast.IntegerNode); (op == "/" || op == "%") && (!written || divisor.Value == 0) {
		reject("what follows %s must be a number above 0, not %v", op, right)
	}
	return term{typ: numberType, eval: func(e *env) datum {
		a, b := left.eval(e), right.eval(e)
		if absent(a) || absent(b) {
			return datum{}
		}
		return datum{Sort: plain.Number, Number: apply(a.Number, b.Number)}
	}}
}

func isNumeric(t term) bool {
	return t.sort == plain.Number || t.sort == plain.Enum || t.sort == plain.Stamp
}

// numeric is the one way by which a term's number is used as such. States that differ
// only by a renumbering of their stamps are one state, so nothing may tell them apart.
func (c *compiler) numeric(t term) term {
	if !isNumeric(t) {
		reject("%v is %v, not a number", t, t.typ)
	}
	if t.sort == plain.Stamp {
		c.needsBound, c.readsClocks = true, true
	}
	if t.sort == plain.Stamp && c.sys.Renumbers() {
		reject("with unbounded rounds timestamps are renumbered, "+
			"so %v may be compared only with other timestamps and with 0", t)
	}
	return t
}

func byNumber(a, b datum) int { return cmp.Compare(a.Number, b.Number) }

// order is never handed an absent value.
func (c *compiler) order(a, b term) func(x, y datum) int {
	switch {
	case a.isTicket() && b.isTicket():
		return compareData
	case a.sort == b.sort && (a.sort == plain.Node || a.sort == plain.Stamp):
	case isNumeric(a) && isNumeric(b):
		c.numeric(a)
		c.numeric(b)
	default:
		reject("%v (%v) and %v (%v) cannot be put in order", a, a.typ, b, b.typ)
	}
	return byNumber
}

func (c *compiler) equality(a, b term) func(x, y datum) bool {
	if a.typ == noneType || b.typ == noneType {
		nilable := a.nilable || b.nilable
		isNone := func(d datum) bool { return absent(d) || !nilable && isZero(d) }
		return func(x, y datum) bool { return isNone(x) && isNone(y) }
	}
	a.mustBeUniform()
	b.mustBeUniform()
	equal := c.equalityOfPresent(a, b)
	return func(x, y datum) bool { return absent(x) == absent(y) && (absent(x) || equal(a.check(x), b.check(y))) }
}

func (c *compiler) equalityOfPresent(a, b term) func(x, y datum) bool {
	switch {
	case a.sort == b.sort && a.goType != nil && a.goType == b.goType, a.typ == b.typ && a.sort != plain.List:
		return func(x, y datum) bool { return compareData(x, y) == 0 }
	case a.sort == plain.List && b.sort == plain.List:
		return c.equalityOfLists(a, b)
	case a.isWord() && b.isWord():
		c.checkWords(a, b)
		return func(x, y datum) bool { return x.Text == y.Text }
	case a.sort == b.sort && slices.Contains([]plain.Sort{plain.Bool, plain.Node, plain.Stamp}, a.sort):
	case isNumeric(a) && isNumeric(b):
		c.numeric(a)
		c.numeric(b)
	default:
		reject("%v (%v) cannot be compared with %v (%v)", a, a.typ, b, b.typ)
	}
	return func(x, y datum) bool { return x.Number == y.Number }
}

// checkWords looks for a slip in what is written, and for a comparison such as that
// of a phase with a kind of step.
func (c *compiler) checkWords(a, b term) {
	for _, word := range a.written {
		c.checkSpelling(word, b)
	}
	for _, word := range b.written {
		c.checkSpelling(word, a)
	}
	inBoth := func(word string) bool { return slices.Contains(b.all, word) }
	if a.all != nil && b.all != nil && !slices.ContainsFunc(a.all, inBoth) {
		reject("%v is never equal to %v", a, b)
	}
}

func (c *compiler) equalityOfLists(a, b term) func(x, y datum) bool {
	c.terms++
	if c.terms > maxTerms { // a list may be of a type that contains itself
		reject("%v cannot be compared with %v", a, b)
	}
	equal := c.equality(a.element(), b.element())
	if !a.unordered && !b.unordered {
		return func(x, y datum) bool { return slices.EqualFunc(x.Items, y.Items, equal) }
	}
	return func(x, y datum) bool {
		unmatched := slices.Clone(y.Items)
		for _, item := range x.Items {
			i := slices.IndexFunc(unmatched, func(other datum) bool { return equal(item, other) })
			if i < 0 {
				return false
			}
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		return len(unmatched) == 0
	}
}

// compareData is a total order on values of one type.
func compareData(a, b datum) int {
	return cmp.Or(cmp.Compare(a.Sort, b.Sort), byNumber(a, b), cmp.Compare(a.Text, b.Text),
		slices.CompareFunc(a.Keys, b.Keys, compareData), slices.CompareFunc(a.Items, b.Items, compareData))
}
