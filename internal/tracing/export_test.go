package tracing

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

var ReadingOrder = readingOrder

var ShrinkWithEffort = shrink

// Transcribe puts steps in words, and heeds no property and no bound.
func Transcribe(sys *system.System, steps []system.Step) (*counterexamples.Trace, error) {
	r := newRecorder(sys)
	t := begin(r.w, properties.Property{})
	t.ByHand = true
	for i, step := range steps {
		if !r.w.Enabled(step, true) {
			return nil, fmt.Errorf("step %d cannot happen", i+1)
		}
		if err := r.write(t, step); err != nil {
			return nil, err
		}
	}
	return t, r.setTimes(t, nil)
}
