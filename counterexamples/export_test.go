package counterexamples

import "github.com/dmxcheck/dmxcheck/model/system"

func (t *Trace) ReadingOrder(steps []system.Step) []system.Step { return t.readingOrder(steps) }

var ShrinkWithEffort = shrink
