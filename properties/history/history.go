// Package history records the calls on a real lock, and checks that they are linearizable.
//
// A [Recorder] writes a history for a Go lock. [Read] takes one in Jepsen's format, and [Format.Read] merges those of
// several processes. [History.Check] gives the verdict.
package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/printable"
)

// A History is the calls that clients made on one or more locks.
type History struct {
	events []*Event  // in real-time order
	locks  [][]*call // by first appearance, each in order of invocation
	notes  []string  // on how the logs were read

	timed bool
	// tiesKeepOrder is set if the order of events that have the same time can be trusted.
	tiesKeepOrder bool
	// doubtfulUnit says why the times may not be nanoseconds. That matters only to leases and skew.
	doubtfulUnit error
}

// A call is an invocation with its completion, which is nil if there was none.
type call struct {
	process            *process
	invoke, completion *Event
}

// A process is a client, which has one call open at a time.
type process struct {
	id          int
	name        string // safe for a terminal, and unlike any other's
	first, last *Event
	open        *call
}

func (p *process) String() string { return "process " + p.name }

// last is the event that knows most about the call.
func (c *call) last() *Event {
	if c.completion == nil {
		return c.invoke
	}
	return c.completion
}

func (c *call) succeeded() bool { return c.last().Type == succeeded }
func (c *call) failed() bool    { return c.last().Type == failed }

// The types of events.
const (
	invoke    = "invoke"
	succeeded = "ok"
	failed    = "fail"
	unsure    = "info"
)

// The operations.
const (
	acquire = "acquire"
	release = "release"
	extend  = "extend"
	write   = "write"
)

// An Event is the start or the completion of a call.
type Event struct {
	Log     string        `json:"log,omitempty"`   // the name of its log, if there are several
	Line    int           `json:"line"`            // where it starts in the log, from 1
	Index   *int64        `json:"index,omitempty"` // its own index field, if it has one
	At      time.Duration `json:"at_ns,omitempty"` // since the first event, if events have times
	Process string        `json:"process"`
	Type    string        `json:"type"` // invoke, ok, fail or info
	F       string        `json:"f"`    // acquire, release, extend or write
	Key     string        `json:"key,omitempty"`
	Fence   *int64        `json:"fence,omitempty"`
	TTL     time.Duration `json:"ttl_ns,omitempty"`
	Error   string        `json:"error,omitempty"`
	Shared  bool          `json:"shared,omitempty"`

	timed        bool
	keyFromValue bool
	position     int // in the history
	process      *process
	call         *call
}

// String gives the event and its place on one line, safe for a terminal.
func (e Event) String() string {
	place := e.place()
	if e.timed {
		place += ", at " + e.At.String()
	}
	return fmt.Sprintf("%s: process %s %s", place, quoted(e.Process), e.what())
}

func (e Event) place() string {
	place := fmt.Sprintf("line %d", e.Line)
	if e.Log != "" {
		place = printable.Line(e.Log) + " " + place
	}
	if e.Index != nil {
		place += fmt.Sprintf(" (index %d)", *e.Index)
	}
	return place
}

func (e Event) what() string {
	text := e.Type + " " + e.F
	if e.Shared {
		text += ", shared"
	}
	if e.Fence != nil {
		text += fmt.Sprintf(", fence %d", *e.Fence)
	}
	if e.TTL > 0 {
		text += ", ttl " + e.TTL.String()
	}
	if e.Error != "" {
		text += ", error: " + printable.Line(e.Error)
	}
	return text
}

// errorf makes an error about e.
func (e Event) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", e.place(), fmt.Sprintf(format, args...))
}

// quoted puts a name from a log in quotes, unless it is one plain word.
func quoted(name string) string {
	inQuotes := strconv.Quote(name)
	if len(inQuotes) != len(name)+2 || strings.Contains(name, " ") {
		return inQuotes
	}
	return name
}

// shortened cuts a duration to five digits.
func shortened(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 100_000 {
		unit *= 10
	}
	return d.Truncate(unit)
}

// lockName is what a sentence calls the lock that c is about.
func (c *call) lockName() string {
	if c.invoke.Key == "" {
		return "the lock"
	}
	return "lock " + quoted(c.invoke.Key)
}
