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
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/words"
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
	g := newGrid(w, timeline.Of(t), screen)
	fmt.Fprintf(g.out, "%s\n%s\n\n", g.Heading, g.Assumptions)
	var names strings.Builder
	for _, lane := range g.Lanes {
		names.WriteString(words.Pad(lane.Name, g.pitch))
	}
	fmt.Fprintf(g.out, "  %*s  %s\n", g.digits, "", strings.TrimRight(names.String(), " "))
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
	phaseCells = [...]cell{model.Idle: {'│', "2"}, model.Waiting: {'║', "33"}, model.Critical: {'█', "31"}, model.Down: {'·', "2"}}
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
	out                      *bufio.Writer
	screen                   Screen
	digits, pitch, textWidth int
	phases                   []model.Phase
	drawn                    map[rune]bool
}

func newGrid(w io.Writer, t *timeline.Timeline, screen Screen) *grid {
	g := &grid{Timeline: t, out: bufio.NewWriter(w), screen: screen, digits: len(strconv.Itoa(len(t.Steps))), drawn: map[rune]bool{}}
	g.pitch = max(g.digits+3, min(7, 40/len(t.Lanes)))
	for _, lane := range t.Lanes {
		g.phases = append(g.phases, lane.Spans[0].Phase)
	}
	for _, step := range t.Steps {
		if width := words.Width(step.Text); width <= widestText {
			g.textWidth = max(g.textWidth, width)
		}
	}
	return g
}

// lanes returns a row of the nodes' present phases, with fill between them.
func (g *grid) lanes(fill rune) []cell {
	row := slices.Repeat([]cell{{char: fill}}, (len(g.Lanes)-1)*g.pitch+1)
	for lane, phase := range g.phases {
		row[lane*g.pitch] = phaseCells[phase]
	}
	return row
}

func (g *grid) step(step timeline.Step) {
	g.phases[step.Lane] = step.After
	row := g.lanes(' ')
	for _, arrow := range g.Arrows[step.Number] {
		if arrow.InStep() {
			g.arrow(row, arrow)
		}
	}
	switch at := &row[step.Lane*g.pitch]; {
	case step.Failed || step.Kind == model.Crash:
		*at = faultCell
	case step.Kind != model.Drop && !step.Enters():
		*at = stepCell
	}
	g.print(strconv.Itoa(step.Number), row, words.Pad(step.Text, g.textWidth)+"  "+step.Note)
}

// unseen gives a row to each arrow that ends at a time, but in no step.
func (g *grid) unseen(time int) {
	for _, arrow := range g.Arrows[time] {
		if !arrow.InStep() {
			row := g.lanes(' ')
			g.arrow(row, arrow)
			g.print("", row, g.Unseen(arrow))
		}
	}
}

// arrow passes behind the lanes on its way.
func (g *grid) arrow(row []cell, a timeline.Arrow) {
	shaft, head, sent := cell{'─', messageColor}, '>', strconv.Itoa(a.Sent)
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
		head, tip, tail = '<', left, right+1-len(sent)
	}
	for x := left; x <= right; x++ {
		if x%g.pitch != 0 {
			row[x] = shaft
		}
	}
	for i, digit := range sent {
		row[tail+i].char = digit
	}
	if row[tip].char = head; a.Fate == timeline.Lost || a.Fate == timeline.Vanished {
		row[tip] = faultCell
	}
}

func (g *grid) print(number string, row []cell, text string) {
	const leastRoom = 20 // with less, a row that wraps says more than one that is cut
	fmt.Fprintf(g.out, "  %*s  %s", g.digits, number, g.paint(row...))
	text = strings.TrimRight(text, " ")
	if room := g.screen.Columns - len(row) - g.digits - 7; room >= leastRoom {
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
	if g.drawn['─'] {
		keys = append(keys, g.paint(cell{'1', messageColor}, cell{'─', messageColor}, cell{'>', messageColor})+" sent in step 1")
	}
	fmt.Fprintf(g.out, "\n  %s\n", strings.Join(keys, "   "))
}
