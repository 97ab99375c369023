// Package compile checks the types of a parsed expression, and turns it into a
// function that reads no more of a state than it needs.
package compile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/system"
)

// These keep the cost of one test in bounds.
const (
	maxTerms = 4000
	maxLoops = 4
)

// A Condition is a compiled expression.
type Condition struct {
	// Test panics on a value of a type that was not foreseen.
	Test func(system.Moment) bool
	// ReadsStep is whether it looks at the last step, or at the state before it.
	ReadsStep bool
	// NeedsBound is as in [system.Rule].
	NeedsBound bool
	// Doubts are about parts that may be false by a slip.
	Doubts []string
}

// Compile prepares an expression for the states of sys, under any number of rounds
// if those of sys are bounded.
func Compile(ctx context.Context, sys *system.System, tree ast.Node) (condition Condition, err error) {
	s, err := learnSchema(ctx, sys)
	if err != nil {
		return Condition{}, err
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case rejection:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	c := &compiler{schema: s}
	c.message = c.messageType()
	test := c.condition(tree)
	return Condition{
		Test: func(m system.Moment) bool {
			return test(&env{Moment: m, view: m.After, slots: make([]datum, c.slots)})
		},
		ReadsStep: c.readsStep, NeedsBound: c.needsBound, Doubts: c.doubts,
	}, nil
}

// A rejection is the panic that ends a compilation.
type rejection struct{ error }

func reject(format string, args ...any) term { panic(rejection{fmt.Errorf(format, args...)}) }

func series(words []string) string { return english.WordSeries(words, "and") }

// An env is one test under way.
type env struct {
	system.Moment
	// view is After, except within before().
	view  system.View
	slots []datum
}

// A term is a compiled part of an expression.
type term struct {
	*typ
	eval   func(*env) datum
	source ast.Node
	// as, of a term that is written out, reads it for comparison with another:
	// next to a node, "P1" and 1 are P1.
	as func(other term) term
}

func (t term) String() string { return t.source.String() }

func constant(t *typ, d datum) term { return term{typ: t, eval: func(*env) datum { return d }} }

func predicate(test func(*env) bool) term {
	return term{typ: boolType, eval: func(e *env) datum { return truth(test(e)) }}
}

// A binding is a name of let, or the # of a loop.
type binding struct {
	name string
	term
}

type compiler struct {
	*schema
	message *typ
	scope   []binding

	terms, loops, slots int
	// stateReads counts the terms that look at a node or at the network.
	stateReads int
	readsStep  bool
	needsBound bool
	doubts     []string
}

func (c *compiler) compile(n ast.Node) term {
	if c.terms++; c.terms > maxTerms {
		reject("the expression has more than %d parts", maxTerms)
	}
	t := c.dispatch(n)
	t.source = n
	t.mustBeUniform()
	return t
}

func (t term) mustBeUniform() {
	if t.mixed {
		reject("%v holds values of different sorts, so it cannot be read", t)
	}
}

func (c *compiler) dispatch(n ast.Node) term {
	switch n := n.(type) {
	case *ast.NilNode:
		return constant(noneType, datum{})
	case *ast.BoolNode:
		return constant(boolType, truth(n.Value))
	case *ast.IntegerNode:
		return c.integer(n)
	case *ast.StringNode:
		return c.word(n)
	case *ast.ArrayNode:
		return c.array(n, c.compileAll(n.Nodes))
	case *ast.IdentifierNode:
		return c.name(n.Value)
	case *ast.PointerNode:
		return c.name("#" + n.Name)
	case *ast.ChainNode:
		return c.compile(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return choice(c.condition(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.VariableDeclaratorNode:
		return c.let(n)
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return c.call(n.Callee.String(), n.Arguments)
	}
	return reject("%v is not supported", n)
}

func (c *compiler) compileAll(nodes []ast.Node) (terms []term) {
	for _, n := range nodes {
		terms = append(terms, c.compile(n))
	}
	return terms
}

// expect compiles a term that must be of one of the sorts.
func (c *compiler) expect(n ast.Node, what string, sorts ...system.Sort) term {
	t := c.compile(n)
	if !slices.Contains(sorts, t.sort) {
		reject("%v is %v, not %s", t, t.typ, what)
	}
	return t
}

func (c *compiler) condition(n ast.Node) func(*env) bool {
	t := c.expect(n, "a condition", system.SortBool)
	return func(e *env) bool { return t.eval(e).Number != 0 }
}

// bind compiles body with a name for whatever is in a new slot.
func (c *compiler) bind(name string, value term, body func()) (slot int) {
	slot = c.slots
	c.slots++
	if value.eval = func(e *env) datum { return e.slots[slot] }; value.sort == system.SortList {
		value.as = nil // which would evaluate the items again, and in another place
	}
	c.scope = append(c.scope, binding{name, value})
	body()
	c.scope = c.scope[:len(c.scope)-1]
	return slot
}

func (c *compiler) let(n *ast.VariableDeclaratorNode) term {
	var body term
	value := c.compile(n.Value)
	slot := c.bind(n.Name, value, func() { body = c.compile(n.Expr) })
	return term{typ: body.typ, eval: func(e *env) datum {
		e.slots[slot] = value.eval(e)
		return body.eval(e)
	}}
}

func choice(test func(*env) bool, yes, no term) term {
	yes, no = agree(yes, no)
	return term{typ: common(yes, no), eval: func(e *env) datum {
		if test(e) {
			return yes.eval(e)
		}
		return no.eval(e)
	}}
}

// common is the type of a value that is one term or the other.
func common(a, b term) *typ {
	switch {
	case a.typ == noneType:
		return b.typ
	case b.typ == noneType || a.typ == b.typ:
	case a.sort != b.sort || a.sort > system.SortStamp && (a.goType == nil || a.goType != b.goType):
		reject("%v (%v) and %v (%v) must be of one type", a, a.typ, b, b.typ)
	case a.isWord():
		both := &typ{sort: a.sort, words: map[string]bool{}, written: slices.Concat(a.written, b.written)}
		slices.Sort(both.written)
		both.written = slices.Compact(both.written)
		maps.Copy(both.words, a.words)
		maps.Copy(both.words, b.words)
		return both
	}
	return a.typ
}
