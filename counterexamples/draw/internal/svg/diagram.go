// Package svg draws a timeline: a lane for each node, with time running down and a
// row for each step, so that the words of one step never cover those of another.
package svg

import (
	"math"
	"strconv"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/words"
	"github.com/dmxcheck/dmxcheck/model"
)

// RowHeight is that of each time in [Diagram.Body], from 0 at the top.
const RowHeight = 34

// Sizes in pixels.
const (
	margin      = 20
	namesHeight = 34
	lineHeight  = 15
)

// Limits in columns, and in lines for what is in flight to one node.
const (
	longestTag     = 26
	longestCaption = 48
	mostInFlight   = 4
)

var (
	tagFont     = font{size: 11, color: ink}
	captionFont = font{size: 13, color: ink}
	noteFont    = font{size: 11, color: muted}
)

// A Diagram is a timeline with its measurements.
type Diagram struct {
	*timeline.Timeline
	// Width is that of Names and Body.
	Width float64

	firstLane, pitch, captions, bodyHeight float64
	colors                                 map[string]string  // by topic
	inFlight                               [][]timeline.Arrow // by receiver
}

// New measures a timeline.
func New(t *timeline.Timeline) *Diagram {
	d := &Diagram{Timeline: t, colors: map[string]string{}, inFlight: make([][]timeline.Arrow, len(t.Lanes))}
	d.pitch = float64(min(max(520/len(t.Lanes), 68), 190))
	for _, arrows := range t.Arrows {
		for _, a := range arrows {
			if _, known := d.colors[a.Topic()]; !known && a.Cargo == timeline.Message {
				d.colors[a.Topic()] = messageColors[len(d.colors)%len(messageColors)]
			}
		}
	}
	overhang, captionWidth, lines := 46.0, 100.0, 0
	for _, step := range t.Steps {
		text, _, _ := d.tag(step)
		overhang = max(overhang, tagFont.width(text)+16)
		caption, note := captionOf(step)
		captionWidth = max(captionWidth, captionFont.width(caption), noteFont.width(note))
	}
	for _, a := range t.Arrows[t.End()] {
		d.inFlight[a.To] = append(d.inFlight[a.To], a)
		lines = max(lines, min(len(d.inFlight[a.To]), mostInFlight))
		overhang = max(overhang, math.Ceil(d.pitch/2))
	}
	d.firstLane = margin + overhang
	d.captions = d.x(len(t.Lanes)-1) + overhang + 38
	d.Width = d.captions + captionWidth + margin + 12
	d.bodyHeight = y(t.End()) + 32 + float64(lines*lineHeight)
	return d
}

func (d *Diagram) x(lane int) float64 { return d.firstLane + float64(lane)*d.pitch }

func y(time int) float64 { return float64(time*RowHeight + RowHeight/2) }

// Names is the image that heads the lanes.
func (d *Diagram) Names() string {
	var c canvas
	d.names(&c)
	return c.image("the nodes", d.Width, namesHeight)
}

// Body is the image of the steps. Each arrow is a group with data-sent and data-ended.
func (d *Diagram) Body() string {
	var c canvas
	d.body(&c)
	return c.image("space-time diagram", d.Width, d.bodyHeight)
}

func (d *Diagram) names(c *canvas) {
	for i, lane := range d.Lanes {
		c.box(point{d.x(i) - 22, 8}, 44, namesHeight-8, 6, ink)
		c.text(point{d.x(i), 21}, font{14, paper, true, "middle"}, lane.Name)
	}
}

func (d *Diagram) body(c *canvas) {
	d.backdrop(c)
	for i := range d.Lanes {
		d.lane(c, i)
	}
	for _, arrows := range d.Arrows {
		for _, a := range arrows {
			c.printf(`<g data-sent="%d" data-ended="%d">`, a.Sent, a.Ended)
			d.arrow(c, a)
			c.printf(`</g>`)
		}
	}
	for _, step := range d.Steps {
		d.step(c, step)
	}
	d.ending(c)
}

// shade is the colour behind a step.
func (d *Diagram) shade(time int) string {
	switch {
	case d.CycleStart > 0 && time >= d.CycleStart:
		return tint
	case time%2 == 1:
		return stripe
	}
	return paper
}

func (d *Diagram) backdrop(c *canvas) {
	for _, step := range d.Steps {
		if shade := d.shade(step.Number); shade != paper {
			c.box(point{margin, y(step.Number) - RowHeight/2}, d.Width-2*margin, RowHeight, 0, shade)
		}
	}
	if d.CycleStart == 0 {
		return
	}
	top, bottom, right := y(d.CycleStart)-RowHeight/2, y(d.End())-RowHeight/2, d.Width-margin
	loop := pen{indigo, 2, ""}
	c.printf(`<path d="M%v H%s V%s" fill="none" %v/>`, point{margin, bottom}, number(right), number(top), loop)
	c.arrow(point{right, top}, point{right, top}, point{margin, top}, loop, indigo)
	c.text(point{right, bottom + 11}, font{12, indigo, true, "end"}, "back to step "+strconv.Itoa(d.CycleStart)+", for ever")
}

func (d *Diagram) lane(c *canvas, lane int) {
	for _, span := range d.Lanes[lane].Spans {
		from := point{d.x(lane), y(span.From)}
		if span.From == 0 {
			from.y = 0
		}
		c.line(from, point{from.x, y(span.To)}, phasePens[span.Phase])
	}
}

var phasePens = [...]pen{
	model.Idle: {faint, 2, ""}, model.Waiting: {amber, 7, ""}, model.Critical: {red, 13, ""}, model.Down: {muted, 1, "2 6"},
}

// tag is the word beside a step's dot, on the side away from the arrow that comes in,
// or else on the outer side, where the fewest arrows are.
func (d *Diagram) tag(step timeline.Step) (text, color string, onLeft bool) {
	text, color, onLeft = step.Deed, ink, 2*step.Lane < len(d.Lanes)-1
	for _, a := range d.Arrows[step.Number] {
		if !a.InStep() {
			continue
		}
		if onLeft = a.From > a.To; a.Cargo == timeline.Prompt {
			text = "requests"
		} else {
			text, color = a.Text, d.pen(a).color
		}
	}
	return words.Clip(text, longestTag), color, onLeft
}

func captionOf(step timeline.Step) (caption, note string) {
	return words.Clip(step.Text, longestCaption), words.Clip(step.Note, longestCaption)
}

func (d *Diagram) step(c *canvas, step timeline.Step) {
	at := point{d.x(step.Lane), y(step.Number)}
	text, color, onLeft := d.tag(step)
	f, width := font{size: tagFont.size, color: color}, tagFont.width(text)
	// The tag stands a little above the dot, clear of the arrows that leave it.
	corner, start := at.plus(9, -12), at.plus(11, -6)
	if onLeft {
		f.anchor, corner, start = "end", at.plus(-11-width, -12), at.plus(-11, -6)
	}
	c.box(corner, width+2, 12, 3, d.shade(step.Number))
	c.text(start, f, text)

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

	caption, note := captionOf(step)
	at.x = d.captions
	if note != "" {
		f = noteFont
		if step.Enters() || step.Failed {
			f.color = red
		}
		at.y -= 7
		c.text(at.plus(0, 14), f, note)
	}
	c.text(at.plus(-10, 0), font{12, muted, true, "end"}, strconv.Itoa(step.Number))
	c.text(at, captionFont, caption)
}

// ending writes under each lane the node's last phase, and what is in flight to it.
func (d *Diagram) ending(c *canvas) {
	phaseColors := [...]string{model.Idle: muted, model.Waiting: "#9a6700", model.Critical: red, model.Down: muted}
	for i, lane := range d.Lanes {
		at := point{d.x(i), y(d.End()) + 14}
		c.text(at, font{12, phaseColors[lane.Last()], lane.Last() != model.Idle, "middle"}, lane.Last().String())
		for n, a := range d.inFlight[i] {
			at.y += lineHeight
			f := font{10, d.pen(a).color, false, "middle"}
			if more := len(d.inFlight[i]) - n; n == mostInFlight-1 && more > 1 {
				f.color = muted
				c.text(at, f, strconv.Itoa(more)+" more")
				break
			}
			text := a.Text
			if f.width(text) > d.pitch-4 {
				text = words.Clip(a.Topic(), int(d.pitch/7))
			}
			c.text(at, f, text)
		}
	}
	if len(d.Arrows[d.End()]) > 0 {
		c.text(point{d.captions, y(d.End()) + 14 + lineHeight}, noteFont, "still in flight")
	}
}
