package draw

import (
	"io"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/svg"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
)

// SVG draws a trace as one image for a slide: heading, diagram, legend and explanation.
func SVG(w io.Writer, t *counterexamples.Trace) error {
	_, err := io.WriteString(w, svg.New(timeline.Of(t)).Poster())
	return err
}
