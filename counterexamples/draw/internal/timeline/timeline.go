// Package timeline works out what every picture of a trace shows. A row is named by the
// number of its step, with 0 for the start. All text in a Timeline is printable.
package timeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/model"
)

// A Timeline is a trace as lanes, steps and arrows.
type Timeline struct {
	Heading, Assumptions string
	Explanation          []string
	// Lanes has one for each node. Everything else names a node by its index here.
	Lanes []Lane
	Steps []Row
	// CycleStart is the first of the steps that repeat for ever, or 0.
	CycleStart int
	// Arrows lists, for each row from 0 to [Timeline.End], those that end there.
	Arrows [][]Arrow
}

// End is the row after the last step.
func (t *Timeline) End() int { return len(t.Steps) + 1 }

// A Lane is the life of one node.
type Lane struct {
	// Role is what the protocol calls a helper, or "".
	Name, Role string
	// Variables are the chosen ones that do not start at zero.
	Variables []string
	// Spans follow each other without a gap, from 0 to [Timeline.End].
	Spans []Span
	// Running are the timers with a duration that have yet to end the node's last wait or hold.
	Running []Countdown
}

// Last is the span with which the node ends.
func (l Lane) Last() Span { return l.Spans[len(l.Spans)-1] }

// A Span is the rows in which a lane looks the same, from the step that makes it so to the step that ends that.
type Span struct {
	Phase       model.Phase
	Shared, Cut bool
	From, To    int
}

// A Row is one step of a picture.
type Row struct {
	Number, Lane int
	Kind         model.Kind
	// Text is the step in the words of a report. Time is empty unless the trace is timed.
	Text, Time string
	// Deed is Text without its subject, such as "requests". It is empty if the step
	// takes a message, which then has an arrow to speak for it.
	Deed string
	// Actions are what the step did. Of what it set, Variables has those that were
	// chosen. If none were, Changes has them all.
	Actions, Changes, Variables []string
	ToSelf                      []string
	// Countdown is nil unless a timer with a duration fires.
	Countdown *Countdown

	Before, After               model.Phase
	Failed, SteppedDown, GaveUp bool
}

// A Countdown is the step that armed a timer, and its duration.
type Countdown struct {
	Armed int
	For   string
	// Track differs among the timers of a node that run at the same time. It counts from 0.
	Track int
}

// Note is all that the step did, in one line.
func (s Row) Note() string {
	return strings.Join(slices.Concat(s.Actions, s.Changes, s.Variables), "; ")
}

// Enters reports whether the step takes its node into the critical section.
func (s Row) Enters() bool {
	return (s.After == model.Critical || s.SteppedDown) && s.Before != model.Critical
}

// Turns words the changes of phase that the step's own name does not tell.
func (s Row) Turns() (turns []string) {
	if s.Enters() {
		turns = append(turns, "enters")
	}
	if s.SteppedDown {
		turns = append(turns, "steps down")
	}
	if s.GaveUp {
		turns = append(turns, "gives up")
	}
	return turns
}

// An Arrow is one journey from a node to another. A duplicated message makes several.
type Arrow struct {
	// ID is that of the message, or 0 for a prompt.
	ID       int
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
	Cut        Fate = "lost in the partition"
	InFlight   Fate = "in flight"
)

// Arrives reports whether the receiver got to see what the arrow carries.
func (a Arrow) Arrives() bool { return a.Fate == Delivered || a.Fate == Duplicated }

// InStep reports whether the arrow's end is what a step is about.
func (a Arrow) InStep() bool { return a.Arrives() || a.Fate == Lost }

// Topic is that of the arrow's message.
func (a Arrow) Topic() string { return Topic(a.Text) }

// Topic is the first word of a message, such as REQUEST.
func Topic(message string) string {
	if end := strings.IndexAny(message, " ({"); end > 0 {
		return message[:end]
	}
	return message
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
	if a.Fate == Cut {
		return what + " is " + string(Cut)
	}
	return what + " is still in flight"
}
