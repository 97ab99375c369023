// Package steplog is the log of a lock that really runs: a line of JSON for each step of
// each node. Steps are deterministic, so the model can take them again; see [Log.Replay].
package steplog

import (
	"encoding/json"
	"io"
	"sync"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// formatVersion is that of the logs that this release writes.
const formatVersion = 1

// The events that are not steps. The others are named as a [model.Kind] is.
const (
	Start = "start"
	Stop  = "stop"
	Lost  = "lost" // the node goes on without a peer
)

// An Entry is one event at one node. It is cheap to make, and is put in words only when written.
type Entry struct {
	Node model.Node `json:"node"`
	// Time is in nanoseconds since 1970, by the node's own clock.
	Time   int64      `json:"time"`
	Event  string     `json:"event"`
	Shared bool       `json:"shared,omitempty"`
	Peer   model.Node `json:"peer,omitzero"`
	Timer  string     `json:"timer,omitempty"`
	// After is the node's phase once a step is over.
	After string `json:"after,omitempty"`
	// Sends is the number of messages that a step has sent.
	Sends int `json:"sends,omitempty"`

	body system.Value
}

// StepOf is the entry, but for its node and time, of the step that a runner has just taken.
func StepOf(step *system.Step, consumed *system.Message, r system.Runner) Entry {
	e := Entry{
		Event: step.Kind.String(), Shared: step.Shared, Timer: step.Timer,
		After: r.Local().Phase.String(), Sends: len(r.Sends()),
	}
	if consumed != nil {
		e.Peer, e.body = consumed.From, consumed.Body
	}
	return e
}

// A Header says what a node runs.
type Header struct {
	Format   int               `json:"log"`
	Protocol string            `json:"protocol"`
	Options  map[string]string `json:"options,omitempty"`
	Nodes    int               `json:"nodes"`
}

// A line is an entry as it is written.
type line struct {
	Entry
	// Header comes with a Start.
	*Header
	Message string `json:"message,omitempty"`

	// Where it was read from.
	file   string
	number int
}

// A Writer writes each entry at once, so that a process that is killed loses none. It
// is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	encoder *json.Encoder
	err     error
}

// NewWriter returns a Writer for any number of nodes.
func NewWriter(w io.Writer) *Writer { return &Writer{encoder: json.NewEncoder(w)} }

// Write adds an entry of a node of sys.
func (w *Writer) Write(sys *system.System, e Entry) {
	l := line{Entry: e}
	if e.Event == Start {
		l.Header = &Header{formatVersion, sys.About().Name, sys.Protocol().ChangedOptions(), sys.Settings().Nodes}
	}
	if e.Event == model.Deliver.String() {
		l.Message = textOf(system.Message{Body: e.body})
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = w.encoder.Encode(l)
	}
}

// Err is the first error in writing. The log ends there.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// textOf escapes the bytes that JSON would change.
func textOf(m system.Message) string { return printable.Line(m.Text()) }
