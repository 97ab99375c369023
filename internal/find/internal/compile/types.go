package compile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

type datum = system.Datum

// A typ is what is known of a term's values before any state is looked at. Any
// value may also be absent: the head of an empty queue, the message of an exit.
type typ struct {
	sort system.Sort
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
	boolType   = &typ{sort: system.SortBool}
	numberType = &typ{sort: system.SortNumber}
	nodeType   = &typ{sort: system.SortNode}
	stampType  = &typ{sort: system.SortStamp}
	// noneType is that of none, and of the elements of [].
	noneType = &typ{}
)

func listOf(elem *typ, unordered bool) *typ {
	return &typ{sort: system.SortList, elem: elem, unordered: unordered}
}

func wordType(all ...string) *typ {
	return &typ{sort: system.SortText, words: map[string]bool{}, all: all}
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
	sort := system.SortOf(goType)
	if sort == system.SortAbsent {
		t.nilable = true
		return
	}
	if t.sort != system.SortAbsent && t.sort != sort {
		t.mixed = true
		return
	}
	merge := func(part *typ, goType reflect.Type) *typ {
		if part == nil {
			return typeOf(goType, enclosing)
		}
		sameType := part.goType == typeOf(goType, enclosing).goType
		sameSimpleSort := part.sort <= system.SortStamp && part.sort == system.SortOf(goType)
		part.mixed = part.mixed || !sameType && !sameSimpleSort
		return part
	}
	t.sort = sort
	switch {
	case goType == reflect.TypeFor[model.Set]():
		t.elem, t.unordered = merge(t.elem, reflect.TypeFor[model.Node]()), true
	case sort == system.SortList:
		t.elem = merge(t.elem, goType.Elem())
	case sort == system.SortMap:
		t.key, t.elem = merge(t.key, goType.Key()), merge(t.elem, goType.Elem())
	case sort == system.SortRecord:
		for i, name := range system.ZeroOf(goType).Keys {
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
		if d.Sort == system.SortRecord {
			t.fields[d.Keys[i].Text].learn(item)
			continue
		}
		t.elem.learn(item)
		if d.Sort == system.SortMap {
			t.key.learn(d.Keys[i])
		}
	}
}

// zero is what a Go map gives for a key that it lacks.
func (t *typ) zero() datum {
	if t.nilable || t.goType == nil {
		return datum{}
	}
	return system.ZeroOf(t.goType)
}

// check guards against an interface that holds what it never did in the sample.
func (t *typ) check(d datum) datum {
	if d.Sort != t.sort && !absent(d) && t.sort != system.SortAbsent {
		panic(fmt.Sprintf("a %v was taken to be %v, but here it holds a %v", t.goType, t, d.Held))
	}
	return d
}

func (t *typ) isWord() bool { return t.sort == system.SortText || t.sort == system.SortEnum }

func (t *typ) isTicket() bool { return t.goType == reflect.TypeFor[model.Ticket]() }

func (t *typ) String() string {
	switch {
	case t.isTicket():
		return "a request, with fields node and ts"
	case t.sort == system.SortRecord:
		return "a record with fields " + series(slices.Sorted(maps.Keys(t.fields)))
	case t.sort == system.SortList && t.elem.sort == system.SortNode:
		return "a list of nodes"
	}
	return [...]string{
		"none", "a condition", "a number", "text", "a named constant", "a node", "a timestamp", "a list", "a map",
	}[t.sort]
}

func truth(b bool) datum {
	if b {
		return datum{Sort: system.SortBool, Number: 1}
	}
	return datum{Sort: system.SortBool}
}

func number(n int) datum       { return datum{Sort: system.SortNumber, Number: int64(n)} }
func stamp(n int) datum        { return datum{Sort: system.SortStamp, Number: int64(n)} }
func text(s string) datum      { return datum{Sort: system.SortText, Text: s} }
func list(items []datum) datum { return datum{Sort: system.SortList, Items: items} }

func node(n model.Node) datum {
	if n == 0 {
		return datum{}
	}
	return datum{Sort: system.SortNode, Number: int64(n)}
}

func absent(d datum) bool { return d.Sort == system.SortAbsent }

func isZero(d datum) bool {
	switch d.Sort {
	case system.SortRecord:
		return !slices.ContainsFunc(d.Items, func(field datum) bool { return !isZero(field) })
	case system.SortText:
		return d.Text == ""
	}
	return d.Number == 0 && len(d.Items) == 0
}

// field is absent unless d is a record that has it.
func field(d datum, name string) datum {
	i := slices.IndexFunc(d.Keys, func(key datum) bool { return key.Text == name })
	if i >= 0 && d.Sort == system.SortRecord {
		return d.Items[i]
	}
	return datum{}
}
