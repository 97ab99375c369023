package compile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/plain"
	"github.com/dmxcheck/dmxcheck/model"
)

type datum = plain.Datum

// A typ is what is known of a term's values before any state is looked at. Any
// value may also be absent: the head of an empty queue, the message of an exit.
type typ struct {
	sort plain.Sort
	// goType is nil for what the checker supplies.
	goType reflect.Type
	// nilable is a pointer or an interface, whose nil differs from a zero value.
	nilable bool
	// held are the types that an interface was seen to hold, and mixed is whether
	// their sorts differ.
	held  []reflect.Type
	mixed bool

	key, elem *typ
	// unordered is a list whose order means nothing.
	unordered bool
	fields    map[string]*typ
	// words are those that a text or an enum was seen to be. If all is set, it can
	// be no other than those.
	words map[string]bool
	all   []string
	// written are the words of the expression itself that a text can be.
	written []string
}

var (
	boolType   = &typ{sort: plain.Bool}
	numberType = &typ{sort: plain.Number}
	nodeType   = &typ{sort: plain.Node}
	stampType  = &typ{sort: plain.Stamp}
	// noneType is that of none, and of the elements of [].
	noneType = &typ{}
)

func listOf(elem *typ, unordered bool) *typ {
	return &typ{sort: plain.List, elem: elem, unordered: unordered}
}

func wordType(all ...string) *typ {
	return &typ{sort: plain.Text, words: map[string]bool{}, all: all}
}

// typeOf gives each field a typ of its own, so that each learns its own words.
// Only a type that contains itself, one of those that enclose it, is shared.
func typeOf(goType reflect.Type, enclosing map[reflect.Type]*typ) *typ {
	if t := enclosing[goType]; t != nil {
		return t
	}
	t := &typ{words: map[string]bool{}, fields: map[string]*typ{}}
	enclosing[goType] = t
	defer delete(enclosing, goType)
	t.include(goType, enclosing)
	return t
}

// include makes t stand for the values of a Go type too.
func (t *typ) include(goType reflect.Type, enclosing map[reflect.Type]*typ) {
	for goType.Kind() == reflect.Pointer && goType.Elem() != goType {
		goType, t.nilable = goType.Elem(), true
	}
	if t.goType == nil {
		t.goType = goType
	}
	sort := plain.SortOf(goType)
	if sort == plain.Absent {
		t.nilable = true
		return
	}
	if t.sort != plain.Absent && t.sort != sort {
		t.mixed = true
		return
	}
	merge := func(part *typ, goType reflect.Type) *typ {
		if part == nil {
			return typeOf(goType, enclosing)
		}
		sameType := part.goType == typeOf(goType, enclosing).goType
		sameSimpleSort := part.sort <= plain.Stamp && part.sort == plain.SortOf(goType)
		part.mixed = part.mixed || !sameType && !sameSimpleSort
		return part
	}
	t.sort = sort
	switch {
	case goType == reflect.TypeFor[model.Set]():
		t.elem, t.unordered = merge(t.elem, reflect.TypeFor[model.Node]()), true
	case sort == plain.List:
		t.elem = merge(t.elem, goType.Elem())
	case sort == plain.Map:
		t.key, t.elem = merge(t.key, goType.Key()), merge(t.elem, goType.Elem())
	case sort == plain.Record:
		for i, name := range plain.ZeroOf(goType).Keys {
			t.fields[name.Text] = merge(t.fields[name.Text], goType.Field(i).Type)
		}
	}
}

// learn notes the words in a value, and the types that its interfaces hold.
func (t *typ) learn(d datum) {
	if d.Held != nil && !slices.Contains(t.held, d.Held) {
		t.held = append(t.held, d.Held)
		t.include(d.Held, map[reflect.Type]*typ{})
	}
	if t.mixed || d.Sort != t.sort {
		return
	}
	if t.isWord() {
		t.words[d.Text] = true
	}
	for i, item := range d.Items {
		if d.Sort == plain.Record {
			t.fields[d.Keys[i].Text].learn(item)
			continue
		}
		t.elem.learn(item)
		if d.Sort == plain.Map {
			t.key.learn(d.Keys[i])
		}
	}
}

// zero is what a Go map gives for a key that it lacks.
func (t *typ) zero() datum {
	if t.nilable || t.goType == nil {
		return datum{}
	}
	return plain.ZeroOf(t.goType)
}

// check guards against an interface that holds what it never did in the sample.
func (t *typ) check(d datum) datum {
	if d.Sort != t.sort && !absent(d) && t.sort != plain.Absent {
		panic(fmt.Sprintf("a %v was taken to be %v, but here it holds a %v", t.goType, t, d.Held))
	}
	return d
}

func (t *typ) isWord() bool { return t.sort == plain.Text || t.sort == plain.Enum }

func (t *typ) isTicket() bool { return t.goType == reflect.TypeFor[model.Ticket]() }

func (t *typ) String() string {
	switch {
	case t.isTicket():
		return "a request, with fields node and ts"
	case t.sort == plain.Record:
		return "a record with fields " + series(slices.Sorted(maps.Keys(t.fields)))
	case t.sort == plain.List && t.elem.sort == plain.Node:
		return "a list of nodes"
	}
	return [...]string{
		"none", "a condition", "a number", "text", "a named constant", "a node", "a timestamp", "a list", "a map",
	}[t.sort]
}

func truth(b bool) datum {
	if b {
		return datum{Sort: plain.Bool, Number: 1}
	}
	return datum{Sort: plain.Bool}
}

func number(n int) datum       { return datum{Sort: plain.Number, Number: int64(n)} }
func stamp(n int) datum        { return datum{Sort: plain.Stamp, Number: int64(n)} }
func text(s string) datum      { return datum{Sort: plain.Text, Text: s} }
func list(items []datum) datum { return datum{Sort: plain.List, Items: items} }

func node(n model.Node) datum {
	if n == 0 {
		return datum{}
	}
	return datum{Sort: plain.Node, Number: int64(n)}
}

func absent(d datum) bool { return d.Sort == plain.Absent }

func isZero(d datum) bool {
	switch d.Sort {
	case plain.Record:
		return !slices.ContainsFunc(d.Items, func(field datum) bool { return !isZero(field) })
	case plain.Text:
		return d.Text == ""
	}
	return d.Number == 0 && len(d.Items) == 0
}

// field is absent unless d is a record that has it.
func field(d datum, name string) datum {
	i := slices.IndexFunc(d.Keys, func(key datum) bool { return key.Text == name })
	if i >= 0 && d.Sort == plain.Record {
		return d.Items[i]
	}
	return datum{}
}
