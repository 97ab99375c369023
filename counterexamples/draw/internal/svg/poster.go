package svg

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
	"github.com/dmxcheck/dmxcheck/model"
)

const legendLine = 22

// Poster is the whole picture: heading, diagram, legend and explanation.
func (d *Diagram) Poster() string {
	var c canvas
	top := 14.0
	paragraph := func(f font, text string) {
		for _, line := range f.wrap(text, d.Width-2*margin) {
			c.text(point{margin, top + f.size/2 + 3}, f, line)
			top += f.size + 6
		}
	}
	part := func(height float64, draw func(*canvas)) {
		c.printf(`<g transform="translate(0 %s)">`, number(top))
		draw(&c)
		c.printf(`</g>`)
		top += height
	}
	paragraph(font{size: 20, color: ink, bold: true}, d.Heading)
	paragraph(font{size: 13, color: muted}, d.Assumptions)
	top += 4
	part(namesHeight, d.names)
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

// Legend is the image that explains the marks of Body.
func (d *Diagram) Legend() string {
	var c canvas
	height := d.legend(&c, 0)
	return c.image("legend", d.Width, height)
}

// A key is one mark of the legend: a stretch of lane, or an arrow.
type key struct {
	name    string
	pen     pen
	crossed bool
}

// keys lists only what the diagram has.
func (d *Diagram) keys() (keys []key) {
	add := func(k key) {
		if !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	for phase := model.Waiting; phase <= model.Down; phase++ {
		for _, lane := range d.Lanes {
			if slices.ContainsFunc(lane.Spans, func(s timeline.Span) bool { return s.Phase == phase }) {
				add(key{name: phase.String(), pen: phasePens[phase]})
			}
		}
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
				add(key{name: "lost, or its receiver is down", pen: pen{muted, 1.5, ""}, crossed: true})
			}
		}
	}
	return keys
}

func (d *Diagram) legend(c *canvas, top float64) (height float64) {
	const sample = 26
	at := point{margin, top + legendLine/2}
	for _, k := range d.keys() {
		width := sample + 6 + noteFont.width(k.name)
		if at.x+width > d.Width-margin {
			at = point{margin, at.y + legendLine}
		}
		if c.line(at, at.plus(sample, 0), k.pen); k.crossed {
			c.cross(at.plus(sample-4, 0), 4)
		}
		c.text(at.plus(sample+6, 0), noteFont, k.name)
		at.x += width + 18
	}
	return at.y + legendLine/2 - top
}
