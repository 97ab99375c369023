package model

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/dmxcheck/dmxcheck/internal/clock"
)

// A Stamp is a reading of a node's Lamport clock. Stamps can be stored, sent
// and compared, but not computed with, so that the checker may renumber them
// when requests are unbounded. The zero Stamp is earlier than any request's.
type Stamp clock.Reading

// Compare returns -1, 0 or +1 as s is earlier than, equal to or later than t.
func (s Stamp) Compare(t Stamp) int {
	return cmp.Compare(clock.Reading(s).Ticks(), clock.Reading(t).Ticks())
}

// IsZero reports whether s is the zero Stamp.
func (s Stamp) IsZero() bool { return s == Stamp{} }

// String returns the clock's number. The checker does not renumber the stamps of a
// protocol whose steps or rules read that number, here or in any other way, and
// so cannot prove it for unbounded requests.
func (s Stamp) String() string { return strconv.Itoa(s.number()) }

// Format prints the stamp as package fmt would its number.
func (s Stamp) Format(f fmt.State, verb rune) {
	if verb == 's' || verb == 'q' {
		fmt.Fprintf(f, fmt.FormatString(f, verb), s.String())
		return
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), s.number())
}

// MarshalText returns the clock's number.
func (s Stamp) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what [Stamp.MarshalText] writes.
func (s *Stamp) UnmarshalText(text []byte) error {
	ticks, err := strconv.ParseUint(string(text), 10, strconv.IntSize-1)
	if err != nil {
		return fmt.Errorf("%q is not a stamp: want a whole number from 0 to %d", text, math.MaxInt)
	}
	if ticks != 0 {
		clock.NoteRead()
	}
	*s = Stamp(clock.At(int(ticks)))
	return nil
}

func (s Stamp) number() int {
	if !s.IsZero() { // zero is never renumbered
		clock.NoteRead()
	}
	return clock.Reading(s).Ticks()
}

// A Ticket is a request's place in line. The zero Ticket stands for no request.
type Ticket struct {
	TS   Stamp
	Node Node
}

// Compare orders tickets by timestamp, and then by node.
func (t Ticket) Compare(u Ticket) int {
	return cmp.Or(t.TS.Compare(u.TS), cmp.Compare(t.Node, u.Node))
}

// Before reports whether t is earlier than u.
func (t Ticket) Before(u Ticket) bool { return t.Compare(u) < 0 }

// IsZero reports whether t stands for no request.
func (t Ticket) IsZero() bool { return t == Ticket{} }

func (t Ticket) String() string {
	if t.IsZero() {
		return "none"
	}
	return "(" + t.TS.String() + "," + t.Node.String() + ")"
}
