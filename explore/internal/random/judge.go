package random

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

// judge reports whether the state is within bounds, and if so notes what it violates.
func (r *runner) judge() bool {
	if r.bounded {
		if out, err := r.monitor.OutOfBounds(); out || err != nil {
			r.over = true
			if err != nil {
				r.blame(r.Targets[0])
			}
			return false
		}
	}
	for i, t := range slices.Backward(r.open) {
		if r.monitor.MayViolate(t.Property) && !r.postpones(&t.Property) {
			r.try(i)
		}
	}
	return true
}

// postpones reports whether a property is judged only when the run is over. A
// history that is not linearizable stays so, but a run may end out of bounds.
func (r *runner) postpones(p *properties.Property) bool {
	return p.Observes.Has(properties.History) && !r.bounded
}

func (r *runner) judgePostponed() {
	i := slices.IndexFunc(r.open, func(t *Target) bool { return r.postpones(&t.Property) })
	if i >= 0 && !r.over {
		r.try(i)
	}
}

// try judges one of the open properties, and closes it if it is violated.
func (r *runner) try(i int) {
	t := r.open[i]
	if violated, err := r.monitor.Violates(t.Property); err != nil {
		r.blame(t)
	} else if violated {
		r.convict(t, 0)
		r.open = slices.Delete(r.open, i, i+1)
		r.over = r.over || len(r.open) == 0
	}
}

// convict notes that the run violates a property, unless an earlier one did.
func (r *runner) convict(t *Target, cycle int) {
	if !slices.ContainsFunc(r.violations, func(f Finding) bool { return f.Target == t }) {
		r.violations = append(r.violations, r.finding(t, cycle))
	}
}

// blame ends the run at a mistake, met while a property was being judged.
func (r *runner) blame(t *Target) {
	r.over = true
	if r.mistakes == nil {
		r.mistakes = append(r.mistakes, r.finding(t, 0))
	}
}

func (r *runner) finding(t *Target, cycle int) Finding {
	return Finding{t, r.number, tracing.Run{Steps: slices.Clone(r.steps), Cycle: cycle}}
}
