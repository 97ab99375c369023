// Package svg draws a timeline: a lane for each node, with time running down and a
// row for each step, so that the words of one step never cover those of another.
package svg

import (
	"strconv"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/counterexamples/internal/words"
	"github.com/dmxcheck/dmxcheck/model"
)

// mostInFlight is how many lines list what is in flight to one node.
const mostInFlight = 4

var (
	tagFont     = font{size: 12, color: ink}
	captionFont = font{size: 13, color: ink}
	noteFont    = font{size: 11, color: muted}
	numberFont  = font{12, muted, true, "end"}
	timeFont    = font{12, indigo, true, "end"}
	roleFont    = font{size: 11, color: muted, anchor: "middle"}
)

// Names is the image that heads the lanes.
func (d *Diagram) Names() string {
	var c canvas
	d.names(&c)
	return c.image("the nodes", d.Width, d.namesHeight)
}

// Body is the image of the steps. Each arrow is a group with data-message, data-sent and data-ended.
func (d *Diagram) Body() string {
	var c canvas
	d.body(&c)
	return c.image("space-time diagram", d.Width, d.bodyHeight)
}

// Bare is Names and Body in one image, with [DarkStyle].
func (d *Diagram) Bare() string {
	var c canvas
	c.printf("<style>%s</style>", DarkStyle())
	d.names(&c)
	c.shifted(d.namesHeight, d.body)
	return c.image("space-time diagram", d.Width, d.namesHeight+d.bodyHeight)
}

func (d *Diagram) role(lane int) string { return words.Clip(d.Lanes[lane].Role, int(d.roomAt(lane)/7)) }

func (d *Diagram) names(c *canvas) {
	top := d.namesHeight - 26
	for i, lane := range d.Lanes {
		if d.quiet[i] {
			c.text(point{d.X[i], top + 13}, font{12, muted, true, "middle"}, lane.Name)
			continue
		}
		c.box(point{d.X[i] - 22, top}, 44, 26, 6, ink)
		c.text(point{d.X[i], top + 13}, font{14, paper, true, "middle"}, lane.Name)
		if lane.Role != "" {
			c.text(point{d.X[i], top - 9}, roleFont, d.role(i))
		}
	}
}

func (d *Diagram) body(c *canvas) {
	d.backdrop(c)
	for i := range d.Lanes {
		d.lane(c, i)
	}
	d.countdowns(c)
	for _, arrows := range d.Arrows {
		for _, a := range arrows {
			c.printf(`<g data-message="%d" data-sent="%d" data-ended="%d">`, a.ID, a.Sent, a.Ended)
			d.arrow(c, a)
			c.printf(`</g>`)
		}
	}
	for i, lane := range d.Lanes {
		c.labels(point{d.X[i], d.Y[0]}, labelIndent, d.isOnLeft(i), variableLabels(lane.Variables), paper)
	}
	for _, step := range d.Steps {
		d.row(c, step)
	}
	d.ending(c)
}

// shade is the colour behind a step.
func (d *Diagram) shade(step int) string {
	switch {
	case d.CycleStart > 0 && step >= d.CycleStart:
		return tint
	case step%2 == 1:
		return stripe
	}
	return paper
}

func (d *Diagram) backdrop(c *canvas) {
	left, right := d.margin(), d.Width-d.margin()
	for _, step := range d.Steps {
		top, bottom := d.Tops[step.Number], d.Tops[step.Number+1]
		if shade := d.shade(step.Number); shade != paper {
			c.box(point{left, top}, right-left, bottom-top, 0, shade)
		}
	}
	if d.CycleStart == 0 {
		return
	}
	top, bottom := d.Tops[d.CycleStart], d.Tops[d.End()]
	loop := pen{indigo, 2, ""}
	c.printf(`<path d="M%v H%s V%s" fill="none" %v/>`, point{left, bottom}, number(right), number(top), loop)
	c.arrow(point{right, top}, point{right, top}, point{left, top}, loop, indigo)
	back := "back to step " + strconv.Itoa(d.CycleStart) + ", for ever"
	c.text(point{right, bottom + 11}, font{12, indigo, true, "end"}, back)
}

func (d *Diagram) lane(c *canvas, lane int) {
	for _, span := range d.Lanes[lane].Spans {
		from, to := point{d.X[lane], d.Y[span.From]}, point{d.X[lane], d.Y[span.To]}
		if span.From == 0 {
			from.y = 0
		}
		if span.Cut {
			c.line(from, to, cutPen)
		}
		c.line(from, to, spanPen(span))
	}
}

var (
	phasePens = [...]pen{
		model.Idle: {faint, 2, ""}, model.Waiting: {amber, 7, ""}, model.Critical: {red, 13, ""},
		model.Down: {muted, 1, "2 6"},
	}
	cutPen       = pen{faint, 28, "2 3"}
	countdownPen = pen{indigo, 1.3, ""}
	runningPen   = pen{indigo, 1.3, "2 2"}
)

func spanPen(span timeline.Span) pen {
	p := phasePens[span.Phase]
	if span.Shared && span.Phase == model.Critical {
		p.color = teal
	}
	return p
}

// countdowns draws a bracket from the step that armed a timer to the one in which it fires,
// and an open one for a timer that still runs at the end.
func (d *Diagram) countdowns(c *canvas) {
	for _, step := range d.Steps {
		if step.Countdown != nil {
			start, reach := d.bracket(step.Lane, *step.Countdown)
			c.printf(`<path d="M%v h%g V%s h%g" fill="none" %v/>`,
				start, reach, number(d.Y[step.Number]+3), -reach, countdownPen)
		}
	}
	for i, lane := range d.Lanes {
		for _, countdown := range lane.Running {
			start, reach := d.bracket(i, countdown)
			c.printf(`<path d="M%v h%g V%s" fill="none" %v/>`, start, reach, number(d.Y[d.End()]), runningPen)
		}
	}
}

func (d *Diagram) bracket(lane int, countdown timeline.Countdown) (start point, reach float64) {
	reach = 17 + 5*float64(countdown.Track)
	if d.isOnLeft(lane) {
		reach = -reach
	}
	return point{d.X[lane], d.Y[countdown.Armed] + 3}, reach
}

// ending writes under each lane the node's last phase, and what is in flight to it.
func (d *Diagram) ending(c *canvas) {
	for i, lane := range d.Lanes {
		last, at := lane.Last(), point{d.X[i], d.Y[d.End()] + 14}
		f := font{12, muted, last.Phase != model.Idle, "middle"}
		switch last.Phase {
		case model.Waiting:
			f.color = brown
		case model.Critical:
			f.color = spanPen(last).color
		}
		c.text(at, f, last.Phase.String())
		for n, a := range d.inFlight[i] {
			at.y += lineHeight
			f = font{11, d.pen(a).color, false, "middle"}
			if more := len(d.inFlight[i]) - n; n == mostInFlight-1 && more > 1 {
				f.color = muted
				c.text(at, f, "+"+strconv.Itoa(more))
				break
			}
			text := a.Text
			if f.width(text) > d.roomAt(i)-4 {
				text = words.Clip(a.Topic(), int(d.roomAt(i)/8.5))
			}
			c.text(at, f, text)
		}
	}
	if len(d.Arrows[d.End()]) > 0 && d.Captions {
		c.text(point{d.captions, d.Y[d.End()] + 14 + lineHeight}, noteFont, "still in flight")
	}
}
