package draw

import (
	"io"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw/internal/page"
)

// HTML writes one file that needs no network, to step through a trace by keyboard.
func HTML(w io.Writer, t *counterexamples.Trace) error { return Figure{}.HTML(w, t) }

// HTML is as the function [HTML].
func (f Figure) HTML(w io.Writer, t *counterexamples.Trace) error {
	line, err := f.timeline(t)
	if err != nil {
		return err
	}
	return page.Write(w, t, line)
}
