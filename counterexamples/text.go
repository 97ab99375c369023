package counterexamples

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/model"
)

// cycleMark stands before the first step of a cycle, in reports and typed traces.
const cycleMark = "repeat for ever:"

// widestColumn keeps one long step from pushing every note off the screen.
const widestColumn = 48

// WriteText writes the trace for a terminal: what was assumed, the numbered
// steps, and why they are wrong.
func (t *Trace) WriteText(w io.Writer) error {
	lines := []string{t.Heading(), t.Assumptions()}
	for _, paragraph := range [][]string{t.StepLines(), t.Explanation, t.stuckLines()} {
		if len(paragraph) > 0 {
			lines = append(append(lines, ""), paragraph...)
		}
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(printable.Line(strings.TrimRight(line, " ")) + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// Heading says in one line what the trace shows.
func (t *Trace) Heading() string {
	length := english.Plural(len(t.Steps)-t.Cycle, "step", "")
	if t.Cycle > 0 {
		length += fmt.Sprintf(" and a cycle of %d", t.Cycle)
	}
	if t.Shortest {
		length += " (shortest)"
	}
	switch {
	case t.Property == "":
		return "a run of " + length
	case t.Property == Mistake:
		return "a mistake in the protocol's code, reached in " + length
	case t.Find != "":
		return "found in " + length + ": " + printable.Line(t.Find)
	}
	return printable.Line(t.Property) + " violated in " + length
}

// Assumptions names the protocol, its options and the settings, in one line.
func (t *Trace) Assumptions() string {
	words := []string{t.Protocol}
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		words = append(words, name+"="+t.Options[name])
	}
	line := strings.Join(words, " ") + ", " + t.Settings.String()
	if len(t.Bounds) > 0 {
		line += ", within " + english.WordSeries(t.Bounds, "and")
	}
	return printable.Line(line)
}

// StepLines returns the numbered steps. They are a typed trace, with the notes as comments.
func (t *Trace) StepLines() (lines []string) {
	digits, column := len(strconv.Itoa(len(t.Steps))), 0
	for _, step := range t.Steps {
		if width := utf8.RuneCountInString(step.Text); width <= widestColumn {
			column = max(column, width)
		}
	}
	margin := strings.Repeat(" ", digits+4)
	for _, sent := range batches(t.Sends) {
		lines = append(lines, fmt.Sprintf("%s# at the start, %v %s", margin, sent.From, t.sending(sent, t.Nodes)))
	}
	for i, note := range t.Notes() {
		if i == len(t.Steps)-t.Cycle {
			lines = append(lines, "  "+cycleMark)
		}
		if note != "" {
			note = "# " + note
		}
		lines = append(lines, fmt.Sprintf("  %*d  %-*s  %s", digits, i+1, column, t.Steps[i].Text, note))
	}
	for i, line := range lines {
		lines[i] = printable.Line(strings.TrimRight(line, " "))
	}
	return lines
}

// Notes says for each step what it did, such as "enters; sends VOTE to P1 P2", or
// if it did nothing outward, which variables it set.
func (t *Trace) Notes() []string {
	nodes, notes := slices.Clone(t.Nodes), make([]string, len(t.Steps))
	for i, step := range t.Steps {
		before := nodes[t.Index(step.Node)]
		nodes[t.Index(step.Node)] = step.After
		var did []string
		if step.Failed {
			did = append(did, "fails")
		}
		if step.After.Is(model.Critical) && !before.Is(model.Critical) {
			did = append(did, "enters")
		}
		for _, sent := range batches(step.Sends) {
			did = append(did, t.sending(sent, nodes))
		}
		if did = append(did, timerNotes(before, step)...); did == nil && !step.After.Is(model.Down) {
			did = variableNotes(before, step.After)
		}
		notes[i] = printable.Line(strings.Join(did, "; "))
	}
	return notes
}

func variableNotes(before, after NodeState) (notes []string) {
	for _, v := range after.Changes(before) {
		if note := v.Name + "=" + v.Value; len(note) <= widestColumn {
			notes = append(notes, note)
		} else {
			notes = append(notes, "changes "+v.Name)
		}
	}
	return notes
}

// A Change is a variable's new value, and its old one.
type Change struct {
	Variable
	Was string
}

// Changes lists the variables that differ from those of an earlier state.
func (n NodeState) Changes(before NodeState) (all []Change) {
	was := make(map[string]string, len(before.Vars))
	for _, v := range before.Vars {
		was[v.Name] = v.Value
	}
	for _, v := range n.Vars {
		if was[v.Name] != v.Value {
			all = append(all, Change{v, cmp.Or(was[v.Name], "nothing")})
		}
	}
	return all
}

func timerNotes(before NodeState, step Step) (notes []string) {
	if step.After.Is(model.Down) || step.Failed {
		return nil
	}
	fired := func(timer string) bool {
		return step.Text == fmt.Sprintf("%v timer %s", step.Node, printable.Line(timer))
	}
	for _, timer := range before.Timers {
		if !fired(timer) && !slices.Contains(step.After.Timers, timer) {
			notes = append(notes, "cancels timer "+timer)
		}
	}
	for _, timer := range step.After.Timers {
		if fired(timer) || !slices.Contains(before.Timers, timer) {
			notes = append(notes, "arms timer "+timer)
		}
	}
	return notes
}

// A batch is messages that read the same and were sent one after another.
type batch struct {
	Message
	to []model.Node
}

// batches leaves out notices, which no node chooses to send.
func batches(sends []Message) (all []batch) {
	for _, m := range sends {
		if m.Notice {
			continue
		}
		if len(all) == 0 || all[len(all)-1].Text != m.Text || all[len(all)-1].From != m.From {
			all = append(all, batch{Message: m})
		}
		last := &all[len(all)-1]
		last.to = append(last.to, m.To)
	}
	return all
}

func (t *Trace) sending(sent batch, nodes []NodeState) string {
	const mostListed = 6
	reached := model.SetOf(sent.From)
	for _, to := range sent.to {
		if !nodes[t.Index(to)].Is(model.Down) {
			reached.Add(to)
		}
	}
	if len(sent.to) > mostListed && len(sent.to) == len(nodes)-1 && reached.Len() == len(nodes) {
		return "sends " + sent.Text + " to all others"
	}
	words := []string{"sends", sent.Text, "to"}
	for _, to := range sent.to {
		if words = append(words, to.String()); nodes[t.Index(to)].Is(model.Down) {
			words = append(words, "(down)")
		}
	}
	return strings.Join(words, " ")
}

// stuckLines shows, of a deadlock, each node that waits or that holds anything.
func (t *Trace) stuckLines() (lines []string) {
	if t.Property != properties.Deadlock && (t.Property != properties.Starvation || t.Cycle > 0) {
		return nil
	}
	width, informative := len(model.Node(t.Settings.Nodes).String()), false
	for _, node := range t.Final() {
		var vars []string
		for _, v := range node.Vars {
			if !v.Zero {
				vars, informative = append(vars, v.Name+"="+v.Value), true
			}
		}
		if vars != nil || !node.Is(model.Idle) {
			lines = append(lines, fmt.Sprintf("  %-*v  %-7s  %s", width, node.Node, node.Phase, strings.Join(vars, "  ")))
		}
	}
	if !informative {
		return nil
	}
	return lines
}
