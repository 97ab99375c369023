package tracing

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
)

// SameStory reports whether two traces are the same run with the same explanation.
func SameStory(a, b *counterexamples.Trace) bool {
	return slices.Equal(a.StepLines(), b.StepLines()) && slices.Equal(a.Explanation, b.Explanation)
}
