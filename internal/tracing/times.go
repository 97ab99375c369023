package tracing

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/zone"
)

// setTimes gives each step that has been written into t its time: the one given for its number,
// or else the earliest. It replaces the slice of steps, which a shorter trace may share.
func (r *recorder) setTimes(t *counterexamples.Trace, given map[int]zone.Time) error {
	if r.timeline == nil {
		return nil
	}
	times, err := r.timeline.Times(given)
	if err != nil {
		return err
	}
	t.Steps = slices.Clone(t.Steps)
	for i := range t.Steps {
		t.Steps[i].At = counterexamples.Time(times[i+1])
	}
	return nil
}

// timesOf returns those of some steps, by their numbers.
func timesOf(steps []counterexamples.Step) map[int]zone.Time {
	times := make(map[int]zone.Time, len(steps))
	for i, step := range steps {
		times[i+1] = zone.Time(step.At)
	}
	return times
}

// checkTimes holds the steps that were taken to the times that their phrases gave. If one is wrong,
// it returns that step's number and why, and the steps have the earliest times instead.
func (r *replay) checkTimes(s Script) (step int, err error) {
	given := map[int]zone.Time{}
	for i, ph := range r.taken {
		if ph.at != nil {
			given[i+1] = *ph.at
		}
	}
	if len(given) > 0 && s.saved != nil && !sameDurations(s.saved, r.Run) {
		given, r.Retimed = nil, true
	}
	wrong := r.setTimes(r.Run, given)
	if wrong == nil {
		return 0, nil
	}
	if err := r.setTimes(r.Run, nil); err != nil {
		return 1, err
	}
	late, ok := errors.AsType[*system.TimeError](wrong)
	if !ok {
		return 1, wrong
	}
	e := r.taken[late.Step-1].failure()
	e.Step, e.Reason = late.Step, late.Reason
	return late.Step, errors.New(e.Cause())
}

// sameDurations reports whether a saved trace's times still mean something to its rerun.
func sameDurations(saved, rerun *counterexamples.Trace) bool {
	for i, step := range rerun.Steps[:min(len(rerun.Steps), len(saved.Steps))] {
		if !slices.Equal(step.After.Armed, saved.Steps[i].After.Armed) {
			return false
		}
	}
	armAlike := func(a, b counterexamples.NodeState) bool { return slices.Equal(a.Armed, b.Armed) }
	return saved.Settings.Timing == rerun.Settings.Timing && slices.EqualFunc(saved.Nodes, rerun.Nodes, armAlike)
}

// whyNotDue says what must come before the timer that the phrase names, if that is running.
func (ph phrase) whyNotDue(w *system.World) string {
	for _, timer := range w.Local(ph.node).Timers {
		step := system.Step{Kind: ph.kind, Node: ph.node, Timer: timer.Name}
		if ph.fit(w, step) != noFit && !w.Due(ph.node, timer.Name) {
			return w.WhyNotDue(ph.node, timer.Name)
		}
	}
	return fmt.Sprintf("%v has no such timer running", ph.node)
}
