package page

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/svg"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/internal/printable"
)

// A run is what the script knows. Each step has the state of its own node only.
type run struct {
	// Lanes and Tops are where the diagram has its lanes and rows, in pixels.
	Lanes      []float64 `json:"lanes"`
	Tops       []float64 `json:"tops"`
	CycleStart int       `json:"cycleStart"`
	Roles      []string  `json:"roles"`
	Nodes      []state   `json:"nodes"`
	Steps      []row     `json:"steps"`
	Messages   []message `json:"messages"`
}

type state struct {
	Name   string                     `json:"name"`
	Phase  string                     `json:"phase"`
	Status string                     `json:"status"`
	Waits  string                     `json:"waits,omitempty"`
	Vars   []counterexamples.Variable `json:"vars"`
}

type row struct {
	Lane  int    `json:"lane"`
	Text  string `json:"text"`
	Time  string `json:"time,omitempty"`
	Note  string `json:"note"`
	After state  `json:"after"`
	// Sent and From are the step and the lane that sent the message that this one takes, or else its own.
	Sent int `json:"sent"`
	From int `json:"from"`
	// Left and Right are how far its words reach in the diagram.
	Left  float64 `json:"left"`
	Right float64 `json:"right"`
}

// A message is in flight after each step from Sent on, and before Ended.
type message struct {
	Text  string `json:"text"`
	Sent  int    `json:"sent"`
	Ended int    `json:"ended"`
}

func runOf(t *counterexamples.Trace, d *svg.Diagram) run {
	r := run{Lanes: d.X, Tops: d.Tops, CycleStart: d.CycleStart, Steps: []row{}, Messages: []message{}}
	kept := keptIn(t)
	for i, node := range t.Nodes {
		r.Nodes = append(r.Nodes, kept.stateOf(node))
		r.Roles = append(r.Roles, d.Lanes[i].Role)
	}
	for i, s := range d.Steps {
		left, right := d.Extent(s)
		r.Steps = append(r.Steps, row{
			Lane: s.Lane, Text: s.Text, Time: s.Time, Note: strings.Join(s.Actions, "; "),
			After: kept.stateOf(t.Steps[i].After), Sent: s.Number, From: s.Lane, Left: left, Right: right,
		})
	}
	for _, a := range slices.Concat(d.Arrows...) {
		if a.InStep() {
			r.Steps[a.Ended-1].Sent, r.Steps[a.Ended-1].From = a.Sent, a.From
		}
		if a.Ended > a.Sent && a.Fate != timeline.Duplicated {
			text := d.Lanes[a.To].Name + " <- " + d.Lanes[a.From].Name + "  " + a.Text
			r.Messages = append(r.Messages, message{text, a.Sent, a.Ended})
		}
	}
	return r
}

// kept says which of the things that the checker keeps for a node are of use in a trace.
type kept struct{ clock, timers bool }

func keptIn(t *counterexamples.Trace) (k kept) {
	k.timers = slices.ContainsFunc(t.Nodes, func(n counterexamples.NodeState) bool { return len(n.Timers) > 0 })
	for _, s := range t.Steps {
		k.clock = k.clock || s.After.Clock != 0
		k.timers = k.timers || len(s.After.Timers) > 0
	}
	return k
}

func (k kept) stateOf(node counterexamples.NodeState) state {
	s := state{
		Name: node.Node.String(), Phase: node.Phase, Status: node.Status(), Waits: printable.Line(node.Waits),
		Vars: []counterexamples.Variable{},
	}
	add := func(name, value string, zero bool) {
		v := counterexamples.Variable{Name: printable.Line(name), Value: printable.Line(value), Zero: zero}
		s.Vars = append(s.Vars, v)
	}
	// The parentheses keep these apart from a protocol's own variables.
	if k.clock {
		add("(clock)", strconv.Itoa(node.Clock), node.Clock == 0)
	}
	if k.timers {
		add("(timers)", "["+strings.Join(node.Timers, " ")+"]", len(node.Timers) == 0)
	}
	for _, v := range node.Vars {
		add(v.Name, v.Value, v.Zero)
	}
	return s
}
