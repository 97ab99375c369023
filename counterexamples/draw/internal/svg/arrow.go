package svg

import (
	"math"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
)

// The dashes of arrows that are not plain messages, or do not arrive.
const (
	inFlightDashes = "6 4"
	noticeDashes   = "2 3"
	promptDashes   = "9 3 2 3"
)

func (d *Diagram) pen(a timeline.Arrow) pen {
	switch {
	case a.Cargo == timeline.Notice:
		return pen{muted, 1.3, noticeDashes}
	case a.Cargo == timeline.Prompt:
		return pen{ink, 1.5, promptDashes}
	case a.Fate == timeline.InFlight:
		return pen{d.colors[a.Topic()], 1, inFlightDashes}
	}
	return pen{d.colors[a.Topic()], 1.5, ""}
}

func (d *Diagram) arrow(c *canvas, a timeline.Arrow) {
	from, to := point{d.X[a.From], d.Y[a.Sent]}, point{d.X[a.To], d.Y[a.Ended]}
	p := d.pen(a)
	if a.Sent == 0 {
		c.dot(from, 2.5, p.color, p.color)
	}
	if !a.Arrives() { // it stops short of the lane
		to.x += math.Copysign(16, from.x-to.x)
	}
	if a.Fate == timeline.Vanished || a.Fate == timeline.Cut {
		to.y += rowHeight / 2
	}
	via := d.bend(a, from, to)
	switch {
	case a.Arrives():
		c.arrow(from, via, to.toward(via, 7), p, p.color)
	case a.Fate == timeline.InFlight:
		c.arrow(from, via, to, p, paper)
	default:
		c.curve(from, via, to, p)
		c.cross(to, 4)
	}
}

// bend returns the point that an arrow bends toward, or from if it can go straight.
// An arrow through another node's dot would seem to start or end there.
func (d *Diagram) bend(a timeline.Arrow, from, to point) point {
	if !d.grazes(a, from, to, 0) {
		return from
	}
	for _, sag := range []float64{16, -16, 28, -28} {
		if !d.grazes(a, from, to, sag) {
			return point{(from.x + to.x) / 2, (from.y+to.y)/2 + 2*sag}
		}
	}
	return from
}

// grazes reports whether an arrow, with its middle lower by sag, crosses a lane at a step.
func (d *Diagram) grazes(a timeline.Arrow, from, to point, sag float64) bool {
	const clearance = 9
	for lane := min(a.From, a.To) + 1; lane < max(a.From, a.To); lane++ {
		part := (d.X[lane] - from.x) / (to.x - from.x)
		height := from.y + float64(part*(to.y-from.y+float64(4*sag*(1-part))))
		below, _ := slices.BinarySearch(d.Tops, height)
		row := below - 1
		if row >= 1 && row < d.End() && d.Steps[row-1].Lane == lane && math.Abs(height-d.Y[row]) < clearance {
			return true
		}
	}
	return false
}
