package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// writeRerun prints one trace, and explains the other violations after it.
func (r *replay) writeRerun(to *output, rerun rerun) error {
	shown := rerun.shown()
	if err := r.write(to, shown, nil); err != nil {
		return err
	}
	told := [][]string{shown.Explanation}
	for _, t := range rerun.Violations {
		same := func(lines []string) bool { return slices.Equal(lines, t.Explanation) }
		if len(t.Steps) > len(shown.Steps) || slices.ContainsFunc(told, same) {
			continue
		}
		told = append(told, t.Explanation)
		fmt.Fprintf(to, "After step %d, %s is violated:\n", len(t.Steps), printable.Line(t.Property))
		for _, line := range t.Explanation {
			fmt.Fprintf(to, "  %s\n", printable.Line(line))
		}
		fmt.Fprintln(to)
	}
	return nil
}

// A rerun is a trace, saved or typed, as today's code takes it.
type rerun struct {
	*tracing.Outcome
	judged []properties.Property
	saved  *counterexamples.Trace
	asked  *expressionFlags
}

// property is the one that the trace was saved for, if any.
func (r rerun) property() string {
	if r.saved == nil {
		return ""
	}
	return r.saved.Property
}

func (r rerun) violation(property string) *counterexamples.Trace {
	for _, t := range r.Violations {
		if t.Property == property {
			return t
		}
	}
	return nil
}

// shown is the violation that the trace was saved for, or else has every step taken.
func (r rerun) shown() *counterexamples.Trace {
	if t := r.violation(r.property()); t != nil && r.violation(counterexamples.Mistake) == nil {
		return t
	}
	for _, t := range r.Violations {
		if len(t.Steps) == len(r.Run.Steps) {
			return t
		}
	}
	return r.Run
}

// warnings are the doubts about a question that the run has not dispelled.
func (r rerun) warnings() []string {
	if r.violation(find.Property) != nil {
		return nil
	}
	return r.asked.doubts
}

// answer holds the run against the question of -find.
func (r rerun) answer() string {
	if t := r.violation(find.Property); t != nil {
		return fmt.Sprintf("It does what -find describes, by step %d.", len(t.Steps))
	}
	return "It does not do what -find describes, which proves nothing about other runs."
}

func (r rerun) verdict() (lines []string) {
	var violated, kept []string
	for _, p := range r.judged {
		if p.Name == find.Property {
			continue // what -find asks about is no fault
		} else if t := r.violation(p.Name); t != nil {
			violated = append(violated, fmt.Sprintf("%s (step %d)", p.Name, len(t.Steps)))
		} else if r.Stuck == nil && (r.Prompted == 0 || p.KnowsPrompts()) {
			kept = append(kept, p.Name)
		}
	}
	judged := slices.ContainsFunc(r.judged, func(p properties.Property) bool { return p.Name == r.property() })
	var sentences []string
	switch {
	case r.saved == nil:
		sentences = append(sentences, "Every step can happen.")
	case r.property() == find.Property && r.violation(find.Property) != nil:
		sentences = append(sentences, "Re-run with today's code: it still happens.")
	case r.property() == find.Property && judged && r.Stuck == nil:
		sentences = append(sentences, "Re-run with today's code: the expression is no longer true on this run.")
	case r.violation(r.property()) != nil:
		sentences = append(sentences, "Re-run with today's code: it still goes wrong.")
	case r.property() == "" || r.Stuck != nil || !judged && r.property() != counterexamples.Mistake:
		sentences = append(sentences, "Re-run with today's code.")
	case violated != nil:
		sentences = append(sentences, "Re-run with today's code: it now goes wrong in another way.")
	default:
		sentences = append(sentences, "Re-run with today's code: it now runs clean.")
	}
	if r.asked.Find != "" {
		sentences = append(sentences, r.answer())
	}
	if violated != nil {
		sentences = append(sentences, "It violates "+english.WordSeries(violated, "and")+".")
	}
	if kept != nil && (len(r.Violations) == 0 || r.property() == "") {
		sentences = append(sentences,
			"It does not violate "+english.WordSeries(kept, "or")+", which proves nothing about other runs.")
	}
	if r.Prompted > 0 && r.property() == "" {
		sentences = append(sentences,
			fmt.Sprintf("Step %d is prompted, so from there on only fifo was judged.", r.Prompted))
	}
	if r.Retimed {
		sentences = append(sentences, "The durations or the timing have changed, so the times are new.")
	}
	lines = []string{strings.Join(sentences, " ")}
	for _, warning := range r.warnings() {
		lines = append(lines, "warning: "+warning)
	}
	if r.Stuck != nil {
		lines = append(lines, "It could not be followed to its end: "+r.WhyStuck())
	}
	return lines
}
