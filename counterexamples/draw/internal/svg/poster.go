package svg

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/model"
)

const legendLine = 22

// Poster is the whole picture: heading, diagram, legend and explanation.
func (d *Diagram) Poster() string {
	const leastWidth = 440 // for the words above and below
	d.Width = max(d.Width, leastWidth)
	var c canvas
	top := 14.0
	paragraph := func(f font, text string) {
		for _, line := range f.wrap(text, d.Width-2*margin) {
			c.text(point{margin, top + f.size/2 + 3}, f, line)
			top += f.size + 6
		}
	}
	part := func(height float64, draw func(*canvas)) {
		c.shifted(top, draw)
		top += height
	}
	paragraph(font{size: 20, color: ink, bold: true}, d.Heading)
	paragraph(font{size: 13, color: muted}, d.Assumptions)
	top += 4
	part(d.namesHeight, d.names)
	part(d.bodyHeight, d.body)
	top += d.legend(&c, top) + 6
	for _, sentence := range d.Explanation {
		paragraph(font{size: 14, color: ink}, sentence)
		top += 2
	}

	var sheet canvas
	sheet.box(point{}, d.Width, top+12, 0, paper)
	sheet.WriteString(c.String())
	return sheet.image(d.Heading, d.Width, top+12)
}

// Legend has a small image for each mark of Body that needs explaining.
func (d *Diagram) Legend() (images []string) {
	for _, k := range d.keys() {
		var c canvas
		k.draw(&c, point{0, legendLine / 2})
		images = append(images, c.image(k.name, k.width(), legendLine))
	}
	return images
}

// A key is one mark of the legend: a stretch of lane, or an arrow.
type key struct {
	name            string
	pen             pen
	crossed, looped bool
}

// sample is the length of a key's line.
const sample = 26

func (k key) width() float64 { return sample + 6 + noteFont.width(k.name) }

func (k key) draw(c *canvas, at point) {
	if k.looped {
		c.loop(at.plus(0, -6), false)
	} else {
		c.line(at, at.plus(sample, 0), k.pen)
	}
	if k.crossed {
		c.cross(at.plus(sample-4, 0), 4)
	}
	c.text(at.plus(sample+6, 0), noteFont, k.name)
}

// keys lists only what the diagram has.
func (d *Diagram) keys() (keys []key) {
	add := func(k key) {
		if !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	for _, lane := range d.Lanes {
		for _, span := range lane.Spans {
			if span.Shared && span.Phase == model.Critical {
				add(key{name: "critical, shared", pen: spanPen(span)})
			} else if span.Phase != model.Idle {
				add(key{name: span.Phase.String(), pen: spanPen(span)})
			}
			if span.Cut {
				add(key{name: "cut off", pen: pen{cutPen.color, 14, cutPen.dashes}})
			}
		}
	}
	for _, step := range d.Steps {
		if step.ToSelf != nil {
			add(key{name: "sends to itself", looped: true})
		}
		if step.Countdown != nil {
			add(key{name: "a timer runs", pen: countdownPen})
		}
	}
	if slices.ContainsFunc(d.Lanes, func(lane timeline.Lane) bool { return lane.Running != nil }) {
		add(key{name: "a timer that has not fired", pen: runningPen})
	}
	for _, arrows := range d.Arrows {
		for _, a := range arrows {
			switch {
			case a.Cargo == timeline.Notice:
				add(key{name: "failure detector", pen: d.pen(a)})
			case a.Cargo == timeline.Prompt:
				add(key{name: "prompt, outside the protocol", pen: d.pen(a)})
			case a.Fate == timeline.InFlight:
				add(key{name: "still in flight", pen: pen{muted, 1, inFlightDashes}})
			case !a.Arrives():
				add(key{name: "never arrives", pen: pen{muted, 1.5, ""}, crossed: true})
			}
		}
	}
	return keys
}

func (d *Diagram) legend(c *canvas, top float64) (height float64) {
	at := point{margin, top + legendLine/2}
	for _, k := range d.keys() {
		if at.x+k.width() > d.Width-margin {
			at = point{margin, at.y + legendLine}
		}
		k.draw(c, at)
		at.x += k.width() + 18
	}
	return at.y + legendLine/2 - top
}
