// Package history checks whether the recorded calls on a lock are
// linearizable, with porcupine.
//
// [Read] takes a history in Jepsen's format and [History.Check] judges it. A
// [Recorder] writes one for a Go lock.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/textfile"
	"github.com/dmxcheck/dmxcheck/properties/history/internal/events"
)

// maxBytes is the size of the largest history read.
const maxBytes = 1 << 30

var errTooLarge = errors.New("the history is larger than 1 GiB")

// The types of events, and the operations.
const (
	invoke, succeeded, failed, unsure = "invoke", "ok", "fail", "info"
	acquire, release                  = "acquire", "release"
)

var (
	eventTypes = []string{invoke, succeeded, failed, unsure}
	// operationNames has acquires at even places and releases at odd ones.
	operationNames = []string{acquire, release, "lock", "unlock"}
)

// An Event is the start or the completion of a call.
type Event struct {
	Line    int    `json:"line"`            // where it starts in the file, from 1
	Index   *int64 `json:"index,omitempty"` // its own index field, if it has one
	Process string `json:"process"`
	Type    string `json:"type"` // invoke, ok, fail or info
	F       string `json:"f"`    // acquire or release
	Key     string `json:"key,omitempty"`
	Fence   *int64 `json:"fence,omitempty"`
}

// String gives the event and its place on one line, safe for a terminal.
func (e Event) String() string {
	text := fmt.Sprintf("%s: process %s %s %s", e.place(), printable(e.Process), e.Type, e.F)
	if e.Fence != nil {
		text += fmt.Sprintf(", fence %d", *e.Fence)
	}
	return text
}

func (e Event) place() string {
	if e.Index == nil {
		return fmt.Sprintf("line %d", e.Line)
	}
	return fmt.Sprintf("line %d (index %d)", e.Line, *e.Index)
}

// printable quotes a name from the file unless it is one plain word.
func printable(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+2 || strings.Contains(name, " ") {
		return quoted
	}
	return name
}

// A History is the calls that clients made on one or more locks.
type History struct {
	events []Event
	locks  [][]operation // by first appearance, each in order of invocation
}

// An operation is a call, as positions among the events.
type operation struct{ process, invoke, completion int }

const unanswered = -1

// Read reads Jepsen events as EDN, a JSON array or JSON Lines, up to 1 GiB.
// A history without any call on a lock is an error.
func Read(r io.Reader) (*History, error) {
	text, err := textfile.ReadAll(r, maxBytes, errTooLarge)
	if err != nil {
		return nil, err
	}
	b := builder{processes: map[string]int{}, keys: map[string]int{}, open: map[int]openCall{}}
	if err := events.Each(text, b.add); err != nil {
		return nil, err
	}
	if len(b.events) == 0 {
		return nil, errors.New("the history has no acquire or release operations")
	}
	return &b.History, nil
}

// builder pairs each completion with its invocation.
type builder struct {
	History
	processes, keys map[string]int
	open            map[int]openCall // by process
}

type openCall struct{ lock, operation int }

func number(numbers map[string]int, name string) int {
	n, ok := numbers[name]
	if !ok {
		n = len(numbers)
		numbers[name] = n
	}
	return n
}

func (b *builder) add(raw events.Raw) error {
	if raw.Process == "nemesis" {
		return nil
	}
	e, err := parse(raw)
	if err != nil {
		return err
	}
	process := number(b.processes, e.Process)
	if call, busy := b.open[process]; busy {
		op := &b.locks[call.lock][call.operation]
		start := b.events[op.invoke]
		e.Key, e.Fence = cmp.Or(e.Key, start.Key), cmp.Or(e.Fence, start.Fence)
		switch {
		case e.Type == invoke:
			return fmt.Errorf("process %s starts a call while its call on line %d is open; complete that one (with info, if its outcome is unknown) or use another process", printable(e.Process), start.Line)
		case e.F != start.F || e.Key != start.Key:
			return fmt.Errorf("process %s completes another operation or key than it invoked on line %d", printable(e.Process), start.Line)
		}
		op.completion = len(b.events)
		delete(b.open, process)
	} else {
		if e.Type != invoke {
			return fmt.Errorf("process %s completes a call that it did not invoke", printable(e.Process))
		}
		lock := number(b.keys, e.Key)
		if lock == len(b.locks) {
			b.locks = append(b.locks, nil)
		}
		b.open[process] = openCall{lock, len(b.locks[lock])}
		b.locks[lock] = append(b.locks[lock], operation{process, len(b.events), unanswered})
	}
	b.events = append(b.events, e)
	return nil
}

func parse(raw events.Raw) (Event, error) {
	e := Event{Line: raw.Line, Process: raw.Process, Key: raw.Key}
	kind, f := slices.Index(eventTypes, raw.Type), slices.Index(operationNames, raw.F)
	switch {
	case raw.Process == "" || raw.Type == "" || raw.F == "":
		return e, errors.New("an event needs the fields process, type and f")
	case kind < 0:
		return e, suggest.Unknown("event type", fmt.Sprintf("%.60s", raw.Type), eventTypes)
	case f < 0:
		return e, suggest.Unknown("operation", fmt.Sprintf("%.60s", raw.F), operationNames)
	}
	e.Type, e.F = eventTypes[kind], operationNames[f%2]
	var badIndex, badFence error
	e.Index, badIndex = integer("index", raw.Index)
	e.Fence, badFence = integer("fence", raw.Fence)
	return e, cmp.Or(badIndex, badFence)
}

func integer(field, text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(text, "N"), 10, 64) // 7N is EDN's big integer
	if err != nil {
		return nil, fmt.Errorf("%s %.40q is not a signed 64-bit integer", field, text)
	}
	return &n, nil
}
