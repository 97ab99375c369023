package svg

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/model"
)

// Limits in columns, and in lines.
const (
	longestTag     = 26
	longestLabel   = 40
	longestCaption = 56
	mostNotes      = 5
)

// A row is the words of one step. The tag stands by its dot, and names the step. The labels
// stand there too, and say what came of it. The caption and notes are in a column of their own.
type row struct {
	tag                                  label
	labels, notes                        []label
	caption                              string
	tagOnLeft, labelsOnLeft, labelsAbove bool
}

type label struct {
	text, color string
	isVariable  bool
}

func (d *Diagram) composeRows() {
	sendsLeft, sendsRight := make([]bool, d.End()), make([]bool, d.End())
	for _, arrows := range d.Arrows {
		for _, a := range arrows {
			if a.Cargo != timeline.Prompt {
				sendsLeft[a.Sent] = sendsLeft[a.Sent] || a.To < a.From
				sendsRight[a.Sent] = sendsRight[a.Sent] || a.To > a.From
			}
		}
	}
	for _, step := range d.Steps {
		r := row{labels: d.labels(step)}
		r.tag, r.tagOnLeft = d.tag(step)
		// Arrows come in from above and leave downward, so the labels take a corner that is free.
		left, right := sendsLeft[step.Number], sendsRight[step.Number]
		r.labelsOnLeft, r.labelsAbove = r.tagOnLeft, left && right
		if left != right {
			r.labelsOnLeft = right
		}
		if d.Captions {
			r.caption, r.notes = words.Clip(step.Text, longestCaption), notes(step)
		}
		d.rows = append(d.rows, r)
	}
}

// isOnLeft reports whether a lane's outer side, where the fewest arrows are, is its left.
func (d *Diagram) isOnLeft(lane int) bool { return 2*lane < len(d.Lanes)-1 }

// tag stands on the side away from the arrow that comes in, or else on the outer side.
func (d *Diagram) tag(step timeline.Row) (tag label, onLeft bool) {
	tag, onLeft = label{text: step.Deed, color: ink}, d.isOnLeft(step.Lane)
	for _, a := range d.Arrows[step.Number] {
		if !a.InStep() {
			continue
		}
		onLeft = a.From > a.To
		if a.Cargo == timeline.Prompt {
			tag.text, _, _ = strings.Cut(step.Deed, ",")
		} else {
			tag = label{text: a.Text, color: d.pen(a).color}
		}
	}
	if step.Countdown != nil {
		tag.text += " (" + step.Countdown.For + ")"
	}
	tag.text = words.Clip(tag.text, longestTag)
	return tag, onLeft
}

// labels has the chosen variables and, if no caption says so, the rest of what a reader must not miss.
func (d *Diagram) labels(step timeline.Row) (labels []label) {
	if !d.Captions && step.ToSelf != nil {
		var topics []string
		for _, text := range step.ToSelf {
			topics = append(topics, timeline.Topic(text))
		}
		labels = append(labels, label{text: words.Clip(strings.Join(topics, ", "), longestLabel), color: muted})
	}
	if turns := step.Turns(); !d.Captions && turns != nil {
		labels = append(labels, label{text: strings.Join(turns, ", "), color: red})
	}
	var swallowed []string
	for _, a := range d.Arrows[step.Number] {
		if !d.Captions && !a.InStep() && a.Sent < step.Number && !slices.Contains(swallowed, a.Topic()) {
			swallowed = append(swallowed, a.Topic())
		}
	}
	if swallowed != nil {
		text := words.Clip("loses "+strings.Join(swallowed, ", "), longestLabel)
		labels = append(labels, label{text: text, color: red})
	}
	return append(labels, variableLabels(step.Variables)...)
}

func variableLabels(variables []string) (labels []label) {
	for _, text := range variables {
		labels = append(labels, label{words.Clip(text, longestLabel), ink, true})
	}
	return labels
}

func labelsWidth(labels []label) (width float64) {
	for _, l := range labels {
		width = max(width, labelIndent+loopWidth+tagFont.width(l.text)+4)
	}
	return width
}

func notes(step timeline.Row) (notes []label) {
	for i, line := range words.Pack(slices.Concat(step.Actions, step.Changes), "; ", longestCaption) {
		if i == mostNotes {
			notes[i-1].text = words.Clip(notes[i-1].text+"; …", longestCaption)
			break
		}
		notes = append(notes, label{text: words.Clip(line, longestCaption), color: muted})
	}
	if notes != nil && (step.Enters() || step.Failed) {
		notes[0].color = red
	}
	return notes
}

func (d *Diagram) row(c *canvas, step timeline.Row) {
	r, at := d.rows[step.Number-1], point{d.X[step.Lane], d.Y[step.Number]}
	shade := d.shade(step.Number)
	// The tag stands a little above the dot, clear of the arrows that leave it.
	tag := at.plus(0, -6)
	if r.labelsAbove {
		tag.y -= float64(labelHeight * len(r.labels))
	}
	c.label(tag, labelIndent, r.tagOnLeft, r.tag, shade)
	indent := float64(labelIndent)
	if step.ToSelf != nil {
		indent += loopWidth
		c.loop(at, r.labelsOnLeft)
	}
	c.labels(tag.plus(0, labelHeight), indent, r.labelsOnLeft, r.labels, shade)
	mark(c, at, step, r.tag.color)

	number := strconv.Itoa(step.Number)
	if d.Gutter && step.Time != "" {
		c.text(point{d.gutterWidth() - 6, at.y}, timeFont, step.Time)
	}
	if d.numbersWidth() > 0 {
		c.text(point{margin + d.numbersWidth() - 2, at.y}, numberFont, number)
	}
	if d.Captions {
		middle := (d.Tops[step.Number] + d.Tops[step.Number+1]) / 2
		at = point{d.captions, middle - float64(labelHeight*len(r.notes)/2)}
		c.text(at.plus(-10, 0), numberFont, number)
		c.text(at, captionFont, r.caption)
		for _, note := range r.notes {
			at.y += labelHeight
			c.text(at, font{size: noteFont.size, color: note.color}, note.text)
		}
	}
}

func mark(c *canvas, at point, step timeline.Row, color string) {
	switch {
	case step.Failed || step.Kind == model.Crash:
		c.dot(at, 8, paper, paper)
		c.cross(at, 6)
	case step.Kind == model.Timer:
		c.dot(at, 7, paper, ink)
		c.printf(`<path d="M%v v4.5 h3.5" fill="none" %v/>`, at.plus(0, -4.5), pen{ink, 1.3, ""})
	case step.Kind == model.Duplicate:
		c.dot(at, 7, paper, color)
		c.dot(at, 3, color, color)
	case step.Deed != "":
		c.dot(at, 4.5, paper, ink)
	case step.Kind != model.Drop:
		c.dot(at, 5, color, paper)
	}
}

func (c *canvas) labels(first point, indent float64, onLeft bool, labels []label, shade string) {
	for i, l := range labels {
		c.label(first.plus(0, float64(i*labelHeight)), indent, onLeft, l, shade)
	}
}

// label writes words at a distance from a lane, on a patch that dims the lines behind them.
func (c *canvas) label(at point, distance float64, onLeft bool, l label, shade string) {
	f := font{size: tagFont.size, color: l.color}
	width := math.Ceil(f.width(l.text) * 0.86) // as in Helvetica: more would dim lines for nothing
	if l.isVariable {
		shade = highlight
	}
	at.x += distance
	corner := at.plus(-2, -6.5)
	if onLeft {
		f.anchor = "end"
		at.x -= 2 * distance
		corner = at.plus(-width, -6.5)
	}
	c.printf(`<rect x="%s" y="%s" width="%s" height="13" rx="3" fill="%s" fill-opacity="0.85"/>`,
		number(corner.x), number(corner.y), number(width+2), shade)
	c.text(at, f, l.text)
}

// loop is the mark of a step in which a node sends to itself.
func (c *canvas) loop(at point, onLeft bool) {
	side := 1.0
	if onLeft {
		side = -1
	}
	p, turn := pen{muted, 1.3, ""}, at.plus(side*15, 12)
	c.printf(`<path d="M%v C%v %v %v" fill="none" %v/>`,
		at.plus(side*4, 2), at.plus(side*22, -1), at.plus(side*23, 12), turn, p)
	c.arrow(turn, turn, at.plus(side*6.5, 12), p, muted)
}
