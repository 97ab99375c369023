package draw

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/model"
)

// A Screen says what a terminal can show. The zero Screen suits a pipe or a file.
type Screen struct {
	Color bool
	// Columns, unless it is 0, is where the words beside the diagram are cut off,
	// so that no row wraps.
	Columns int
}

// Terminal draws a trace in characters, a row for each step. A message is an arrow
// in the row where it arrives, with the number of the step that sent it.
func Terminal(w io.Writer, t *counterexamples.Trace, screen Screen) error {
	return Figure{}.Terminal(w, t, screen)
}

// Terminal is as the function [Terminal].
func (f Figure) Terminal(w io.Writer, t *counterexamples.Trace, screen Screen) error {
	line, err := f.timeline(t)
	if err != nil {
		return err
	}
	g := newGrid(w, line, screen)
	fmt.Fprintf(g.out, "%s\n%s\n\n", g.Heading, g.Assumptions)
	var names strings.Builder
	for _, lane := range g.Lanes {
		names.WriteString(words.Pad(lane.Name, g.pitch))
	}
	fmt.Fprintf(g.out, "  %*s  %s\n", g.labelWidth(), "", strings.TrimRight(names.String(), " "))
	for _, lane := range g.Lanes {
		if lane.Role != "" {
			g.print("", g.lanes(' '), lane.Name+" is the "+lane.Role)
		}
		if lane.Variables != nil {
			g.print("", g.lanes(' '), lane.Name+" starts with "+strings.Join(lane.Variables, "; "))
		}
	}
	g.unseen(0)
	for _, step := range g.Steps {
		if step.Number == g.CycleStart {
			g.print("", g.lanes('═'), "repeat for ever:")
		}
		g.step(step)
		g.unseen(step.Number)
	}
	g.print("", g.lanes(' '), "")
	g.unseen(g.End())
	g.legend()
	if len(g.Explanation) > 0 {
		fmt.Fprintf(g.out, "\n%s\n", strings.Join(g.Explanation, "\n"))
	}
	return g.out.Flush()
}

// A cell is one character, and the SGR parameters that colour it.
type cell struct {
	char  rune
	color string
}

var (
	phaseCells = [...]cell{
		model.Idle: {'│', "2"}, model.Waiting: {'║', "33"}, model.Critical: {'█', "31"}, model.Down: {'·', "2"},
	}
	sharedCell = cell{'▒', "32"}
	cutCell    = cell{'┊', "2"}
	stepCell   = cell{'●', "1"}
	faultCell  = cell{'×', "1;31"}
)

const (
	messageColor = "36"
	asideColor   = "35"
	// widestText keeps one long step from pushing every note off the screen.
	widestText = 40
)

type grid struct {
	*timeline.Timeline
	out                  *bufio.Writer
	screen               Screen
	digits, pitch        int
	timeWidth, textWidth int
	spans                []timeline.Span // as of the present row
	drawn                map[rune]bool
}

func newGrid(w io.Writer, t *timeline.Timeline, screen Screen) *grid {
	g := &grid{Timeline: t, out: bufio.NewWriter(w), screen: screen, drawn: map[rune]bool{}}
	g.digits = len(strconv.Itoa(len(t.Steps)))
	g.pitch = max(g.digits+3, min(7, 40/len(t.Lanes)))
	for _, lane := range t.Lanes {
		g.spans = append(g.spans, lane.Spans[0])
	}
	for _, step := range t.Steps {
		if step.Time != "" {
			g.timeWidth = max(g.timeWidth, 2+words.Width(step.Time))
		}
		if width := words.Width(step.Text); width <= widestText {
			g.textWidth = max(g.textWidth, width)
		}
	}
	return g
}

// labelWidth is that of a step's number and time.
func (g *grid) labelWidth() int { return g.digits + g.timeWidth }

// lanes returns a row of the nodes' present phases, with fill between them.
func (g *grid) lanes(fill rune) []cell {
	row := slices.Repeat([]cell{{char: fill}}, (len(g.Lanes)-1)*g.pitch+1)
	for lane, span := range g.spans {
		at := &row[lane*g.pitch]
		switch {
		case span.Phase == model.Critical && span.Shared:
			*at = sharedCell
		case span.Phase == model.Idle && span.Cut:
			*at = cutCell
		default:
			*at = phaseCells[span.Phase]
		}
	}
	return row
}

func (g *grid) step(step timeline.Row) {
	spans := g.Lanes[step.Lane].Spans
	at, starts := slices.BinarySearchFunc(spans, step.Number,
		func(s timeline.Span, row int) int { return s.From - row })
	if starts {
		g.spans[step.Lane] = spans[at]
	}
	row := g.lanes(' ')
	for _, arrow := range g.Arrows[step.Number] {
		if arrow.InStep() {
			g.arrow(row, arrow)
		}
	}
	dot := &row[step.Lane*g.pitch]
	switch {
	case step.Failed || step.Kind == model.Crash:
		*dot = faultCell
	case step.Kind != model.Drop && (!step.Enters() || step.SteppedDown):
		*dot = stepCell
	}
	label := strconv.Itoa(step.Number)
	if step.Time != "" {
		label += words.Pad("  "+step.Time, g.timeWidth)
	}
	g.print(label, row, words.Pad(step.Text, g.textWidth)+"  "+step.Note())
}

// unseen gives a row to each arrow that ends at a step, but is not what the step is about.
func (g *grid) unseen(step int) {
	for _, arrow := range g.Arrows[step] {
		if !arrow.InStep() {
			row := g.lanes(' ')
			g.arrow(row, arrow)
			g.print("", row, g.Unseen(arrow))
		}
	}
}

// arrow passes behind the lanes on its way.
func (g *grid) arrow(row []cell, a timeline.Arrow) {
	shaft, head := cell{'─', messageColor}, '>'
	sent := strconv.Itoa(a.Sent)
	if a.Cargo != timeline.Message {
		shaft.color = asideColor
	}
	if a.Cargo != timeline.Message || a.Fate == timeline.InFlight {
		shaft.char = '╌'
	}
	if a.Cargo == timeline.Prompt {
		sent = ""
	}
	left, right := min(a.From, a.To)*g.pitch+1, max(a.From, a.To)*g.pitch-1
	tip, tail := right, left
	if a.To < a.From {
		head = '<'
		tip, tail = left, right+1-len(sent)
	}
	for x := left; x <= right; x++ {
		if x%g.pitch != 0 {
			row[x] = shaft
		}
	}
	for i, digit := range sent {
		row[tail+i].char = digit
	}
	row[tip].char = head
	if !a.Arrives() && a.Fate != timeline.InFlight {
		row[tip] = faultCell
	}
}

func (g *grid) print(label string, row []cell, text string) {
	const leastRoom = 20 // with less, a row that wraps says more than one that is cut
	fmt.Fprintf(g.out, "  %*s  %s", g.labelWidth(), label, g.paint(row...))
	text = strings.TrimRight(text, " ")
	if room := g.screen.Columns - len(row) - g.labelWidth() - 7; room >= leastRoom {
		text = words.Clip(text, room)
	}
	if text != "" {
		fmt.Fprint(g.out, "   ", text)
	}
	fmt.Fprintln(g.out)
}

func (g *grid) paint(cells ...cell) string {
	var text strings.Builder
	color := ""
	for _, c := range cells {
		if g.screen.Color && c.color != color {
			color = c.color
			text.WriteString("\x1b[" + strings.TrimSuffix("0;"+color, ";") + "m")
		}
		text.WriteRune(c.char)
		g.drawn[c.char] = true
	}
	if color != "" {
		text.WriteString("\x1b[0m")
	}
	return text.String()
}

// legend explains only what was drawn.
func (g *grid) legend() {
	var keys []string
	for phase, c := range phaseCells {
		if g.drawn[c.char] {
			keys = append(keys, g.paint(c)+" "+model.Phase(phase).String())
		}
	}
	if g.drawn[sharedCell.char] {
		keys = append(keys, g.paint(sharedCell)+" critical, shared")
	}
	if g.drawn[cutCell.char] {
		keys = append(keys, g.paint(cutCell)+" idle, cut off")
	}
	if g.drawn['─'] {
		arrow := g.paint(cell{'1', messageColor}, cell{'─', messageColor}, cell{'>', messageColor})
		keys = append(keys, arrow+" sent in step 1")
	}
	fmt.Fprintf(g.out, "\n  %s\n", strings.Join(keys, "   "))
}
