package system

import (
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/model"
)

// Whatever treats stamps by their order alone is exact only if the protocol does so too.
// Two tests look for code that reads a stamp's number. The methods that print or parse
// a stamp leave a note, so that reading through them is always seen. Reflection, which
// package fmt uses for unexported fields, leaves none; so a step is also run on stamps
// in the same order but with other numbers, and must do the same.

// stampReads is what a system knows of code that reads the numbers of stamps.
type stampReads struct {
	// wanted is set by [System.DetectStampReads], seen by the first such code, and
	// keepNumbers once no job relies on renumbering any more.
	wanted, seen, keepNumbers atomic.Bool
}

// AppendStamps appends the number of each stamp in the value, zeros included.
func (v Value) AppendStamps(dst []int) []int {
	if v.at == nil {
		return dst
	}
	return v.shape.AppendStamps(dst, v.at)
}

// DetectStampReads makes the system look for code that reads a stamp's number, as one that
// [System.Renumbers] does anyway. Call it before taking steps.
func (s *System) DetectStampReads() { s.stampReads.wanted.Store(true) }

// ReadsStamps reports whether a step or rule has been seen to read a stamp's number.
func (s *System) ReadsStamps() bool { return s.stampReads.seen.Load() }

func (s *System) detectsStampReads() bool {
	return s.about.Clocked && !s.ReadsStamps() && (s.stampReads.wanted.Load() || s.Renumbers())
}

func (s *System) renumbersWrongly() bool { return s.ReadsStamps() && s.Renumbers() }

// noteReads runs code again, since somebody has just read a stamp's number, and records
// whether it was this code or another goroutine.
func (s *System) noteReads(code func()) {
	if clock.ReadBy(code) {
		s.stampReads.seen.Store(true)
	}
}

// farApart are rising numbers that fall in the order of their digits, and are
// alternately even and odd where 1, 2, 3 are odd and even.
var farApart = [...]int{0, 98, 873, 7_654, 65_431, 543_212, 4_321_099, 32_109_876, 210_987_653}

// farAway takes them past any limit that a run could reach, such as 2³². It keeps their
// leading digits and their parity, and is 1 where an int has only 32 bits.
const farAway = 1 + 1_000_000_000*(strconv.IntSize/64)

// stretch is a [Renumbering] that keeps the order of stamps and as little else as it can.
func stretch(value int) int {
	last := len(farApart) - 1
	return farApart[min(value, last)]*farAway + 7*max(value-last, 0)
}

// stretched returns a call like c, which had the given reaction, but with other numbers
// for its stamps; and the renumbering that gives them.
func (st *Stepper) stretched(c Call, r *Reaction) (Call, Renumbering) {
	inUse := st.stamps[:0]
	inUse = append(inUse, 0, r.Local.Clock, c.Local.Clock, c.Message.Stamp)
	inUse = c.Message.Body.AppendStamps(c.Local.Vars.AppendStamps(inUse))
	if c.Prompter != nil {
		inUse = c.Prompter.Vars.AppendStamps(append(inUse, c.Prompter.Clock))
	}
	slices.Sort(inUse)
	st.stamps = slices.Compact(inUse)
	renumber := func(value int) int {
		rank, _ := slices.BinarySearch(st.stamps, value)
		return stretch(rank)
	}
	c.Local = c.Local.Renumbered(renumber)
	c.Message = c.Message.Renumbered(renumber)
	if c.Prompter != nil {
		c.Prompter = new(c.Prompter.Renumbered(renumber))
	}
	if c.Kind == model.Request {
		c.Local.Clock = renumber(r.Local.Clock) - 1 // the request adds one
	}
	return c, renumber
}

// detectingStampReads gives a rule that is written in Go the same two tests as a step.
func detectingStampReads(broken func(Observation) bool) func(Observation) bool {
	return func(seen Observation) bool {
		if !seen.System.detectsStampReads() {
			return broken(seen)
		}
		reads := clock.Reads()
		answer := broken(seen)
		if clock.Reads() != reads {
			seen.System.noteReads(func() { broken(seen) })
		}
		seen.Message = seen.Message.Renumbered(stretch)
		seen.Before, seen.After = stretchedView{seen.Before}, stretchedView{seen.After}
		if broken(seen) != answer {
			seen.System.stampReads.seen.Store(true)
		}
		return answer
	}
}

type stretchedView struct{ View }

func (v stretchedView) Local(node model.Node) Local { return v.View.Local(node).Renumbered(stretch) }

func (v stretchedView) Inbox(to model.Node) (inbox []Message) {
	for _, m := range v.View.Inbox(to) {
		inbox = append(inbox, m.Renumbered(stretch))
	}
	return inbox
}
