// Package timeline works out what every picture of a trace shows. Time is the
// number of a step, with 0 for the start. All text in a Timeline is printable.
package timeline

import (
	"fmt"
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Timeline is a trace as lanes, steps and arrows.
type Timeline struct {
	Heading, Assumptions string
	Explanation          []string
	// Lanes has one for each node. Everything else names a node by its index here.
	Lanes []Lane
	Steps []Step
	// CycleStart is the first of the steps that repeat for ever, or 0.
	CycleStart int
	// Arrows lists, for each time from 0 to [Timeline.End], those that end then.
	Arrows [][]Arrow
}

// End is the time after the last step.
func (t *Timeline) End() int { return len(t.Steps) + 1 }

// A Lane is the life of one node.
type Lane struct {
	Name string
	// Spans follow each other without a gap, from 0 to [Timeline.End].
	Spans []Span
}

// Last is the phase in which the node ends.
func (l Lane) Last() model.Phase { return l.Spans[len(l.Spans)-1].Phase }

// A Span is the time from the step that starts a phase to the step that ends it.
type Span struct {
	Phase    model.Phase
	From, To int
}

// A Step is one row of a picture.
type Step struct {
	Number, Lane int
	Kind         model.Kind
	// Text is the step in the words of a report, and Note is what it did.
	Text, Note string
	// Deed is Text without its subject, such as "requests". It is empty if the step
	// takes a message, which then has an arrow to speak for it.
	Deed          string
	Before, After model.Phase
	Failed        bool
}

// Enters reports whether the step takes its node into the critical section.
func (s Step) Enters() bool { return s.After == model.Critical && s.Before != model.Critical }

// An Arrow is one journey from a node to another. A duplicated message makes several.
type Arrow struct {
	From, To int
	// Text is at most longestLabel columns wide.
	Text        string
	Cargo       Cargo
	Fate        Fate
	Sent, Ended int
}

// Cargo is what an arrow carries.
type Cargo int

// The kinds of cargo.
const (
	Message Cargo = iota
	Notice        // the failure detector's report that the sender is down
	Prompt        // a word between applications, sent and heard in one step
)

// A Fate is how an arrow ends.
type Fate string

// The fates, in the words that pictures use.
const (
	Delivered  Fate = "delivered"
	Duplicated Fate = "duplicated" // delivered, while a copy stays in flight
	Lost       Fate = "lost"
	Vanished   Fate = "vanished" // its receiver was down
	InFlight   Fate = "in flight"
)

// Arrives reports whether the receiver got to see what the arrow carries.
func (a Arrow) Arrives() bool { return a.Fate == Delivered || a.Fate == Duplicated }

// InStep reports whether the arrow's end is what a step is about.
func (a Arrow) InStep() bool { return a.Arrives() || a.Fate == Lost }

// Topic is the first word of a message, such as REQUEST.
func (a Arrow) Topic() string {
	if end := strings.IndexAny(a.Text, " ({"); end > 0 {
		return a.Text[:end]
	}
	return a.Text
}

// Unseen describes an arrow that belongs to no step: one that vanished, or is in flight.
func (t *Timeline) Unseen(a Arrow) string {
	from, to := t.Lanes[a.From].Name, t.Lanes[a.To].Name
	what := fmt.Sprintf("%s's %s to %s", from, a.Text, to)
	if a.Cargo == Notice {
		what = fmt.Sprintf("the notice to %s (%s)", to, a.Text)
	}
	if a.Fate == Vanished {
		return fmt.Sprintf("%s vanishes: %s is down", what, to)
	}
	return what + " is still in flight"
}
