package compile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/model"
)

// against returns t as it reads next to another term.
func (t term) against(other term) term {
	if t.as == nil || other.as != nil {
		return t
	}
	read := t.as(other)
	read.source = t.source
	return read
}

func agree(a, b term) (term, term) { return a.against(b), b.against(a) }

// element stands for any one of a list's, in comparisons and in errors.
func (t term) element() term {
	if written, ok := t.source.(*ast.ArrayNode); ok && len(written.Nodes) == 1 {
		return term{typ: t.elem, source: written.Nodes[0]}
	}
	return term{typ: t.elem, source: &ast.IdentifierNode{Value: "an item of " + t.String()}}
}

func (c *compiler) integer(n *ast.IntegerNode) term {
	literal := constant(numberType, number(n.Value))
	t := literal
	t.as = func(other term) term {
		switch other.sort {
		case plain.Node:
			return c.nodeNamed(strconv.Itoa(n.Value))
		case plain.Stamp:
			if n.Value != 0 { // which no renumbering changes
				c.numeric(other)
			}
			return constant(stampType, stamp(n.Value))
		}
		return literal
	}
	return t
}

func (c *compiler) word(n *ast.StringNode) term {
	literal := constant(&typ{sort: plain.Text, written: []string{n.Value}}, text(n.Value))
	t := literal
	t.as = func(other term) term {
		if other.sort == plain.Node {
			return c.nodeNamed(n.Value)
		}
		return literal
	}
	return t
}

func (c *compiler) nodeNamed(name string) term {
	var n model.Node
	if name != "none" && (n.UnmarshalText([]byte(name)) != nil || !c.sys.Has(n)) {
		reject("there is no node %s when N=%d", name, c.sys.Settings().Nodes)
	}
	return constant(nodeType, node(n))
}

// mostListed is how many of the words in use a doubt lists.
const mostListed = 12

// checkSpelling rejects a word that a term cannot be, and doubts one that it was never seen to be.
func (c *compiler) checkSpelling(word string, t term) {
	if t.words[word] || slices.Contains(t.written, word) || t.written != nil && len(t.words) == 0 {
		return
	}
	if t.all != nil && !slices.Contains(t.all, word) {
		reject("%v is never %q; it is one of %s", t, word, strings.Join(t.all, ", "))
	}
	seen := slices.Sorted(maps.Keys(t.words))
	if i := slices.IndexFunc(seen, func(s string) bool { return strings.EqualFold(s, word) }); i >= 0 {
		reject("%v is spelt %q, not %q", t, seen[i], word)
	}
	doubt := fmt.Sprintf("in a sample of runs, %q never occurred as %v", word, t)
	if nearest, ok := suggest.Nearest(word, seen); ok && t.all == nil {
		doubt += fmt.Sprintf("; did you mean %q?", nearest)
	} else if len(seen) > 0 && len(seen) <= mostListed {
		doubt += fmt.Sprintf("; only %s did", series(seen))
	}
	c.doubt(doubt)
}

func (c *compiler) doubt(doubt string) {
	if doubt != "" && !slices.Contains(c.doubts, doubt) {
		c.doubts = append(c.doubts, doubt)
	}
}

func (c *compiler) array(n ast.Node, items []term) term {
	first := term{typ: noneType, source: n}
	if i := slices.IndexFunc(items, func(item term) bool { return item.as == nil && item.typ != noneType }); i >= 0 {
		first = items[i]
		items = readAgainst(items, first)
	}
	for _, item := range items {
		if item.sort == plain.List || item.sort == plain.Map {
			reject("%v holds a list, which is not supported", n)
		}
		first = term{typ: common(first, item), source: item.source}
	}
	t := term{typ: listOf(first.typ, false), eval: func(e *env) datum {
		values := make([]datum, len(items))
		for i, item := range items {
			values[i] = item.eval(e)
		}
		return list(values)
	}}
	if literal := t; slices.ContainsFunc(items, func(item term) bool { return item.as != nil }) {
		t.as = func(other term) term {
			if other.sort != plain.List {
				return literal
			}
			return c.array(n, readAgainst(items, other.element()))
		}
	}
	return t
}

func readAgainst(items []term, other term) (read []term) {
	for _, item := range items {
		read = append(read, item.against(other))
	}
	return read
}
