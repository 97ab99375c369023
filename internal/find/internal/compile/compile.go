// Package compile checks the types of a parsed expression, and turns it into a
// function that reads no more of a state than it needs.
package compile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"
	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// These keep the cost of one test in bounds.
const (
	maxTerms = 4000
	maxLoops = 4
	// maxTurns is how often the innermost of some loops over all nodes may run.
	maxTurns = 3_000_000
)

// A Condition is a compiled expression.
type Condition struct {
	// Test panics on a value of a type that was not foreseen.
	Test func(system.Observation) bool
	// ReadsStep is whether it looks at the last step, or at the state before it.
	ReadsStep bool
	// NeedsBound and ReadsClocks are as in [system.Rule].
	NeedsBound, ReadsClocks bool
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
	condition = Condition{
		Test:      c.inEnv(test),
		ReadsStep: c.readsStep, Doubts: c.doubts,
		NeedsBound: c.needsBound || s.kindShowsStamp, ReadsClocks: c.readsClocks || s.kindShowsStamp,
	}
	if c.readsStep {
		condition.Test = system.ForAnyEvent(condition.Test)
	}
	return condition, nil
}

// A rejection is the panic that ends a compilation.
type rejection struct{ error }

func reject(format string, args ...any) term { panic(rejection{fmt.Errorf(format, args...)}) }

func series(words []string) string { return english.WordSeries(words, "and") }

// An env is one test under way.
type env struct {
	system.Observation
	slots []datum
	// remembered has what each term of [compiler.remember] has read so far.
	remembered [][]*datum
}

// inEnv runs a test in an env that is used again, since making one costs more than a short test.
func (c *compiler) inEnv(test func(*env) bool) func(system.Observation) bool {
	idle := &sync.Pool{New: func() any {
		return &env{slots: make([]datum, c.slots), remembered: make([][]*datum, c.remembered)}
	}}
	return func(m system.Observation) bool {
		e := idle.Get().(*env)
		defer idle.Put(e)
		e.Observation = m
		clear(e.remembered)
		return test(e)
	}
}

// view returns what chooses the state that the term being compiled reads.
func (c *compiler) view() func(*env) system.View {
	if c.withinBefore {
		return func(e *env) system.View { return e.Before }
	}
	return func(e *env) system.View { return e.After }
}

// remember makes a read, which depends only on the state and on an index below size, happen
// once in a test however often the loops around it run.
func (c *compiler) remember(size int, read func(e *env, index int) datum) func(*env, int) datum {
	if c.loops < 2 {
		return read
	}
	number := c.remembered
	c.remembered++
	return func(e *env, index int) datum {
		if e.remembered[number] == nil {
			e.remembered[number] = make([]*datum, size)
		}
		known := e.remembered[number]
		if known[index] == nil {
			known[index] = new(read(e, index))
		}
		return *known[index]
	}
}

// A term is a compiled part of an expression.
type term struct {
	*typ
	eval   func(*env) datum
	source ast.Node
	// as, of a term that is written out, reads it for comparison with another:
	// next to a node, "P1" and 1 are P1.
	as func(other term) term
	// readField, if a record has it, reads one field without the cost of making them all.
	readField map[string]func(*env) datum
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

	terms, loops, slots, remembered int
	// nodeLoops is how many of the enclosing loops are over nodes.
	nodeLoops    int
	withinBefore bool
	// stateReads counts the terms that look at a node or at the network.
	stateReads  int
	readsStep   bool
	needsBound  bool
	readsClocks bool
	doubts      []string
}

func (c *compiler) compile(n ast.Node) term {
	c.terms++
	if c.terms > maxTerms {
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
func (c *compiler) expect(n ast.Node, what string, sorts ...plain.Sort) term {
	t := c.compile(n)
	if !slices.Contains(sorts, t.sort) {
		reject("%v is %v, not %s", t, t.typ, what)
	}
	return t
}

func (c *compiler) condition(n ast.Node) func(*env) bool {
	t := c.expect(n, "a condition", plain.Bool)
	return func(e *env) bool { return t.eval(e).Number != 0 }
}

// bind compiles body with a name for whatever is in a new slot.
func (c *compiler) bind(name string, value term, body func()) (slot int) {
	slot = c.slots
	c.slots++
	value.eval = func(e *env) datum { return e.slots[slot] }
	if value.sort == plain.List {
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
	case a.sort != b.sort || a.sort > plain.Stamp && (a.goType == nil || a.goType != b.goType):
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
