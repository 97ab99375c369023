package draw

import (
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/timeline"
)

// A Figure says how to draw a trace. The functions of this package are the methods of the zero Figure.
type Figure struct {
	// Title replaces the trace's own heading.
	Title string
	// Variables, such as "queue" or "clock", are written beside the lanes wherever they
	// change. The others are then left out. It is an error if no node has one of them.
	Variables []string
	// NoCaptions leaves out the column of words beside an SVG, as a textbook would.
	NoCaptions bool
	// Bare makes an SVG for a web page to hold: the lanes alone, with no background, in colours
	// that follow the dark mode. Each arrow is a group whose data-message is the message's ID.
	Bare bool
}

func (f Figure) timeline(t *counterexamples.Trace) (*timeline.Timeline, error) {
	return timeline.Of(t, f.Title, f.Variables)
}
