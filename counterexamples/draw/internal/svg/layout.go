package svg

import (
	"math"
	"slices"
	"strconv"

	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
)

// Sizes in pixels.
const (
	margin      = 20
	rowHeight   = 34 // unless a step has more words than fit
	namesHeight = 34
	roleHeight  = 14
	lineHeight  = 15
	labelHeight = 14
	labelIndent = 11
	loopWidth   = 13
	quietPitch  = 38
)

// A Layout says what a diagram has beside its lanes.
type Layout struct {
	// Captions is a column with each step in words.
	Captions bool
	// Gutter is a column with the times and, if there are no captions, the steps' numbers.
	Gutter bool
	// Room is the width that the lanes share, if they are few enough.
	Room int
	// EvenLanes gives a node that takes no step as much room as the others.
	EvenLanes bool
}

// A Diagram is a timeline with its measurements.
type Diagram struct {
	*timeline.Timeline
	Layout
	// Width is that of Names and Body.
	Width float64
	// Lanes are at X. For each row, from 0 to the timeline's end, Tops has its top and Y has its dot.
	X, Tops, Y []float64

	captions, bodyHeight, namesHeight float64
	rows                              []row             // by step, from 0
	colors                            map[string]string // by topic
	inFlight                          [][]timeline.Arrow
	// quiet marks the lanes that are drawn close together, since they have no step.
	quiet []bool
}

// New measures a timeline.
func New(t *timeline.Timeline, layout Layout) *Diagram {
	d := &Diagram{Timeline: t, Layout: layout, colors: map[string]string{}, namesHeight: namesHeight}
	d.inFlight = make([][]timeline.Arrow, len(t.Lanes))
	for _, arrows := range t.Arrows {
		for _, a := range arrows {
			if _, known := d.colors[a.Topic()]; !known && a.Cargo == timeline.Message {
				d.colors[a.Topic()] = messageColors[len(d.colors)%len(messageColors)]
			}
		}
	}
	for _, a := range t.Arrows[t.End()] {
		d.inFlight[a.To] = append(d.inFlight[a.To], a)
	}
	d.composeRows()
	d.placeLanes()
	d.placeRows()
	return d
}

// gaps returns the distance before each lane, and after the last, with no regard to labels.
func (d *Diagram) gaps() []float64 {
	d.quiet = make([]bool, len(d.Lanes))
	for i, lane := range d.Lanes {
		d.quiet[i] = !d.EvenLanes && len(d.Lanes) > 4 && lane.Role == ""
	}
	for _, step := range d.Steps {
		d.quiet[step.Lane] = false
	}
	busy := len(slices.DeleteFunc(slices.Clone(d.quiet), func(quiet bool) bool { return quiet }))
	pitch := float64(min(max(d.Room/max(busy, 1), 60), 190))
	gaps := make([]float64, len(d.Lanes)+1)
	for i := 1; i < len(d.Lanes); i++ {
		switch {
		case d.quiet[i-1] && d.quiet[i]:
			gaps[i] = quietPitch
		case d.quiet[i-1] || d.quiet[i]:
			gaps[i] = 46
		default:
			gaps[i] = pitch
		}
	}
	gaps[0], gaps[len(d.Lanes)] = 46, 46
	return gaps
}

func (d *Diagram) placeLanes() {
	gaps := d.gaps()
	widen := func(lane int, onLeft bool, width float64) {
		if !onLeft {
			lane++
		}
		gaps[lane] = max(gaps[lane], width)
	}
	for i, lane := range d.Lanes {
		widen(i, d.isOnLeft(i), labelsWidth(variableLabels(lane.Variables)))
		if lane.Role != "" {
			d.namesHeight = namesHeight + roleHeight
		}
	}
	for i, r := range d.rows {
		widen(d.Steps[i].Lane, r.labelsOnLeft, labelsWidth(variableLabels(d.Steps[i].Variables)))
	}
	d.X = []float64{gaps[0]}
	for _, gap := range gaps[1:len(d.Lanes)] {
		d.X = append(d.X, d.X[len(d.X)-1]+gap)
	}

	// Other words may cross other lanes, but not the edge of the picture.
	left, right := 0.0, d.X[len(d.X)-1]+gaps[len(d.Lanes)]
	for _, step := range d.Steps {
		from, to := d.Extent(step)
		left, right = min(left, from), max(right, to)
	}
	for i, x := range d.X {
		half := math.Ceil(roleFont.width(d.role(i)) / 2)
		if len(d.inFlight[i]) > 0 {
			half = max(half, math.Ceil(d.roomAt(i)/2))
		}
		left, right = min(left, x-half), max(right, x+half)
	}
	shift := d.gutterWidth() - left
	for i := range d.X {
		d.X[i] += shift
	}
	d.Width = right + shift + d.margin()
	if d.Captions {
		d.captions = right + shift + 38
		d.Width = d.captions + d.captionsWidth() + margin + 12
	}
}

func (d *Diagram) margin() float64 {
	if d.Gutter {
		return margin
	}
	return 4
}

// gutterWidth includes the margin.
func (d *Diagram) gutterWidth() float64 {
	width := d.margin() + d.numbersWidth()
	times := 0.0
	for _, step := range d.Steps {
		if d.Gutter && step.Time != "" {
			times = max(times, timeFont.width(step.Time)+12)
		}
	}
	return width + times
}

func (d *Diagram) numbersWidth() float64 {
	if d.Captions || !d.Gutter {
		return 0
	}
	return numberFont.width(strconv.Itoa(len(d.Steps))) + 8
}

func (d *Diagram) captionsWidth() float64 {
	width := 100.0
	for _, r := range d.rows {
		width = max(width, captionFont.width(r.caption))
		for _, note := range r.notes {
			width = max(width, noteFont.width(note.text))
		}
	}
	return width
}

// roomAt is the width that the words under a lane may take.
func (d *Diagram) roomAt(lane int) float64 {
	room := 190.0
	if lane > 0 {
		room = min(room, d.X[lane]-d.X[lane-1])
	}
	if lane+1 < len(d.X) {
		room = min(room, d.X[lane+1]-d.X[lane])
	}
	return room
}

func (d *Diagram) placeRows() {
	top := 0.0
	add := func(linesAbove, linesBelow, captionHeight int) {
		height := rowHeight + labelHeight*(linesAbove+max(linesBelow-1, 0))
		padding := max(captionHeight-height, 0)
		d.Tops = append(d.Tops, top)
		d.Y = append(d.Y, top+float64(rowHeight/2+labelHeight*linesAbove+padding/2))
		top += float64(height + padding)
	}
	atStart := 0
	for _, lane := range d.Lanes {
		atStart = max(atStart, len(lane.Variables))
	}
	add(0, atStart, 0)
	for _, r := range d.rows {
		captionHeight := 20 + labelHeight*len(r.notes)
		if r.labelsAbove {
			add(len(r.labels), 0, captionHeight)
		} else {
			add(0, len(r.labels), captionHeight)
		}
	}
	add(0, 0, 0)
	lines := 0
	for _, arrows := range d.inFlight {
		lines = max(lines, min(len(arrows), mostInFlight))
	}
	d.bodyHeight = d.Y[d.End()] + 32 + float64(lines*lineHeight)
}

// Extent returns how far to the left and right a step's dot, tag and labels reach.
func (d *Diagram) Extent(step timeline.Row) (left, right float64) {
	r, x := d.rows[step.Number-1], d.X[step.Lane]
	left, right = x, x
	reach := func(onLeft bool, width float64) {
		if onLeft {
			left = min(left, x-width)
		} else {
			right = max(right, x+width)
		}
	}
	reach(r.tagOnLeft, tagFont.width(r.tag.text)+16)
	reach(r.labelsOnLeft, labelsWidth(r.labels))
	return left, right
}
