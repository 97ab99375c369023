// Package page puts a diagram into a web page, with the state at every step.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/svg"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/internal/printable"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Write writes the page of a valid trace.
func Write(w io.Writer, t *counterexamples.Trace) error {
	page, err := template.New("page").Parse(markup)
	if err != nil {
		return err
	}
	line := timeline.Of(t)
	diagram := svg.New(line)
	// A browser takes the hash after it has made every line end a plain one.
	code := strings.ReplaceAll(script, "\r\n", "\n")
	hash := sha256.Sum256([]byte(code))
	return page.Execute(w, map[string]any{
		"Timeline": line, "Width": diagram.Width, "Run": runOf(t, line),
		"Names": template.HTML(diagram.Names()), "Body": template.HTML(diagram.Body()), "Legend": template.HTML(diagram.Legend()),
		"Style": template.CSS(style), "Script": template.JS(code), "Hash": base64.StdEncoding.EncodeToString(hash[:]),
	})
}

// A run is what the script knows. Each step has the state of its own node only.
type run struct {
	RowHeight  int       `json:"rowHeight"`
	CycleStart int       `json:"cycleStart"`
	Nodes      []state   `json:"nodes"`
	Steps      []step    `json:"steps"`
	Messages   []message `json:"messages"`
}

type state struct {
	Name  string     `json:"name"`
	Phase string     `json:"phase"`
	Vars  []variable `json:"vars"`
}

type variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Zero  bool   `json:"zero,omitempty"`
}

type step struct {
	Lane  int    `json:"lane"`
	Text  string `json:"text"`
	Note  string `json:"note"`
	After state  `json:"after"`
	// Sent is the step that sent the message that this one takes, or else this one.
	Sent int `json:"sent"`
}

// A message is in flight after each step from Sent on, and before Ended.
type message struct {
	Text  string `json:"text"`
	Sent  int    `json:"sent"`
	Ended int    `json:"ended"`
}

func runOf(t *counterexamples.Trace, line *timeline.Timeline) run {
	r := run{RowHeight: svg.RowHeight, CycleStart: line.CycleStart, Steps: []step{}, Messages: []message{}}
	var clocked, timed bool
	for _, s := range t.Steps {
		clocked, timed = clocked || s.After.Clock != 0, timed || len(s.After.Timers) > 0
	}
	stateOf := func(node counterexamples.NodeState) state {
		s := state{Name: node.Node.String(), Phase: node.Phase, Vars: []variable{}}
		// The parentheses keep these apart from a protocol's own variables.
		if clocked {
			s.Vars = append(s.Vars, variable{"(clock)", strconv.Itoa(node.Clock), node.Clock == 0})
		}
		if timed || len(node.Timers) > 0 {
			s.Vars = append(s.Vars, variable{"(timers)", printable.Line("[" + strings.Join(node.Timers, " ") + "]"), len(node.Timers) == 0})
		}
		for _, v := range node.Vars {
			s.Vars = append(s.Vars, variable{printable.Line(v.Name), printable.Line(v.Value), v.Zero})
		}
		return s
	}
	for _, node := range t.Nodes {
		r.Nodes = append(r.Nodes, stateOf(node))
	}
	for i, s := range line.Steps {
		r.Steps = append(r.Steps, step{s.Lane, s.Text, s.Note, stateOf(t.Steps[i].After), s.Number})
	}
	for _, arrows := range line.Arrows {
		for _, a := range arrows {
			if a.InStep() {
				r.Steps[a.Ended-1].Sent = a.Sent
			}
			if a.Ended > a.Sent && a.Fate != timeline.Duplicated {
				r.Messages = append(r.Messages, message{line.Lanes[a.To].Name + " <- " + line.Lanes[a.From].Name + "  " + a.Text, a.Sent, a.Ended})
			}
		}
	}
	return r
}
