package counterexamples

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/model"
)

// widestColumn keeps one long step from pushing every note off the screen.
const widestColumn = 48

// lineWidth is where the notes of a step go on to another line.
const lineWidth = 100

// WriteText writes the trace for a terminal: what was assumed, the numbered
// steps, and why they are wrong.
func (t *Trace) WriteText(w io.Writer) error {
	lines := []string{t.Heading(), t.Assumptions()}
	for _, paragraph := range [][]string{t.StepLines(), t.Explanation, t.stateLines()} {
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
	asked := system.Expressions{Find: t.Find, Then: t.Then, Whenever: t.Whenever, Eventually: t.Eventually}
	question := printable.Line(asked.String())
	switch {
	case t.Property == "":
		return "a run of " + length
	case t.Property == Mistake:
		return "a mistake in the protocol's code, reached in " + length
	case t.Find != "":
		return "found in " + length + ": " + question
	case t.Whenever != "":
		return "refuted in " + length + ": " + question
	}
	return printable.Line(t.Property) + " violated in " + length
}

// Assumptions names the protocol, its options and the settings, in one line.
func (t *Trace) Assumptions() string {
	names := []string{t.Protocol}
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		names = append(names, name+"="+t.Options[name])
	}
	line := strings.Join(names, " ") + ", " + t.Settings.String()
	if t.IgnoresBounds {
		line += ", without its own bounds"
	}
	if len(t.Bounds) > 0 {
		line += ", within " + english.WordSeries(t.Bounds, "and")
	}
	return printable.Line(line)
}

// StepLines returns the numbered steps. They are a typed trace, with the notes as comments.
func (t *Trace) StepLines() (lines []string) {
	digits := len(strconv.Itoa(len(t.Steps)))
	for _, note := range t.startNotes() {
		lines = append(lines, strings.Repeat(" ", digits+4)+"# "+note)
	}
	timeWidth, textWidth := 0, 0
	for _, step := range t.Steps {
		timeWidth = max(timeWidth, words.Width(step.At.String()))
		if width := words.Width(printable.Line(step.Text)); width <= widestColumn {
			textWidth = max(textWidth, width)
		}
	}
	for i, effect := range t.Effects() {
		if i == len(t.Steps)-t.Cycle {
			lines = append(lines, "  "+tracefile.CycleMark)
		}
		line := fmt.Sprintf("  %*d  ", digits, i+1)
		if t.Timed {
			line += words.Pad(t.Steps[i].At.String(), timeWidth) + "  "
		}
		indent := words.Width(line) + textWidth + 2
		line += words.Pad(printable.Line(t.Steps[i].Text), textWidth) + "  "
		notes := words.Pack(effect.Notes(), "; ", lineWidth-indent-2)
		if notes == nil {
			lines = append(lines, strings.TrimRight(line, " "))
		}
		for _, note := range notes {
			lines = append(lines, line+"# "+note)
			line = strings.Repeat(" ", indent)
		}
	}
	return lines
}

// startNotes says who the helpers are, and what the nodes did before the first step.
func (t *Trace) startNotes() (notes []string) {
	var alike []string
	for i, node := range t.Nodes {
		if node.Role == "" {
			continue
		}
		alike = append(alike, node.Node.String())
		if i+1 == len(t.Nodes) || t.Nodes[i+1].Role != node.Role {
			notes = append(notes, fmt.Sprintf("%s %s the %s", english.WordSeries(alike, "and"),
				english.PluralWord(len(alike), "is", "are"), english.PluralWord(len(alike), node.Role, "")))
			alike = nil
		}
	}
	start := newNetwork(t)
	for _, sent := range batches(t.Sends) {
		notes = append(notes, fmt.Sprintf("at the start, %v %s", sent.From, start.sending(sent)))
	}
	for _, node := range t.Nodes {
		for _, timer := range node.Armed {
			notes = append(notes, fmt.Sprintf("at the start, %v %s", node.Node, arming(timer)))
		}
	}
	for i, note := range notes {
		notes[i] = printable.Line(note)
	}
	return notes
}

// Notes says for each step what it did, such as "enters; sends VOTE to P1 P2; votes={P1}".
func (t *Trace) Notes() []string {
	notes := make([]string, len(t.Steps))
	for i, effect := range t.Effects() {
		notes[i] = strings.Join(effect.Notes(), "; ")
	}
	return notes
}

// stateLines shows, of the state that is wrong, each node that is not idle or that holds anything.
func (t *Trace) stateLines() (lines []string) {
	if t.Property == "" || t.Property == Mistake || t.Cycle > 0 {
		return nil
	}
	var rows [][3]string
	informative := false
	for i, node := range t.Final() {
		var vars []string
		for _, v := range node.Vars {
			if !v.Zero {
				vars = append(vars, v.Name+"="+v.Value)
			}
		}
		if len(node.Timers) > 0 {
			vars = append(vars, fmt.Sprint("timers=", node.Timers))
		}
		informative = informative || vars != nil
		if vars == nil && node.Is(model.Idle) {
			continue
		}
		if node.Is(model.Idle) {
			node.Phase = cmp.Or(printable.Line(t.Nodes[i].Role), node.Phase)
		}
		rows = append(rows, [3]string{node.Node.String(), node.Status(), strings.Join(vars, "  ")})
	}
	if !informative {
		return nil
	}
	nameWidth, statusWidth := 0, 0
	for _, row := range rows {
		nameWidth, statusWidth = max(nameWidth, len(row[0])), max(statusWidth, words.Width(row[1]))
	}
	for _, row := range rows {
		lines = append(lines, "  "+words.Pad(row[0], nameWidth)+"  "+words.Pad(row[1], statusWidth)+"  "+row[2])
	}
	return lines
}

// Status is the node's phase, and whether its request is shared or it is cut off: "waiting, shared".
func (n NodeState) Status() string {
	status := n.Phase
	if n.Shared {
		status += ", shared"
	}
	if n.Cut {
		status += ", cut off"
	}
	return status
}
