package draw

import (
	"io"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/svg"
)

// SVG draws a trace as one image for a slide: heading, diagram, legend and explanation.
func SVG(w io.Writer, t *counterexamples.Trace) error { return Figure{}.SVG(w, t) }

// SVG is as the function [SVG].
func (f Figure) SVG(w io.Writer, t *counterexamples.Trace) error {
	line, err := f.timeline(t)
	if err != nil {
		return err
	}
	diagram := svg.New(line, svg.Layout{Captions: !f.NoCaptions && !f.Bare, Gutter: true, Room: 520, EvenLanes: f.Bare})
	image := diagram.Poster
	if f.Bare {
		image = diagram.Bare
	}
	_, err = io.WriteString(w, image())
	return err
}
