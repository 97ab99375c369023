package system

import (
	"reflect"

	"github.com/dmxcheck/dmxcheck/internal/plain"
)

// A Datum is a [Value], or a part of one, taken apart for code that cannot know its type.
type Datum = plain.Datum

// A Sort says what a [Datum] is.
type Sort = plain.Sort

// The sorts.
const (
	SortAbsent = plain.Absent
	SortBool   = plain.Bool
	SortNumber = plain.Number
	SortText   = plain.Text
	SortEnum   = plain.Enum
	SortNode   = plain.Node
	SortStamp  = plain.Stamp
	SortList   = plain.List
	SortMap    = plain.Map
	SortRecord = plain.Record
)

// SortOf returns that of a type's values. It is SortAbsent for a pointer or interface.
func SortOf(t reflect.Type) Sort { return plain.SortOf(t) }

// ZeroOf takes a type's zero value apart.
func ZeroOf(t reflect.Type) Datum {
	shape := plain.ShapeOf(t)
	return shape.Data(shape.Zero())
}

// Data takes the value apart.
func (v Value) Data() Datum { return v.shape.Data(v.at) }

// Types returns those of a node's variables and of a message.
func (p Protocol) Types() (vars, message reflect.Type) { return p.vars.Type(), p.messages.Type() }
