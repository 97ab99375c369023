package counterexamples

import (
	"fmt"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

func (t *Trace) ReadingOrder(steps []system.Step) []system.Step { return t.readingOrder(steps) }

var ShrinkWithEffort = shrink

// Transcribe puts steps in words, and heeds no property and no bound.
func Transcribe(sys *system.System, steps []system.Step) (*Trace, error) {
	game := newPlayer(sys)
	t := begin(game.w, properties.Property{})
	t.ByHand = true
	for i, step := range steps {
		if !game.w.Enabled(step, true) {
			return nil, fmt.Errorf("step %d cannot happen", i+1)
		}
		if err := game.write(t, step); err != nil {
			return nil, err
		}
	}
	return t, nil
}
