package properties

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A duty is a step that a fair run cannot put off for ever.
type duty struct {
	step system.Step // without its Index, which shifts
	// Where the network keeps no order each message is a duty of its own, and
	// equal messages are one duty.
	message string
	id      int
}

func dutyOf(w *system.World, step system.Step) duty {
	d := duty{step: step}
	if system.Consumes(step.Kind) {
		envelope := w.Channel(step.Peer, step.Node)[step.Index]
		d.step.Index = 0
		d.message = string(envelope.AppendKey(nil))
		d.id = envelope.ID
	}
	return d
}

func duties(w *system.World) (all []duty) {
	for _, step := range w.Steps(false) {
		if system.Obligatory(step.Kind) && system.Consumes(step.Kind) {
			all = append(all, dutyOf(w, step))
		}
	}
	// A timer is a duty even before it is due, or else a cycle could stop time.
	for _, own := range w.Duties() {
		if own.ID == 0 {
			all = append(all, duty{step: own.Step})
		}
	}
	return all
}

// Starved returns the nodes that wait for ever if a cycle of steps from start is
// repeated without end. It fails unless the steps are a cycle, and a fair one.
func Starved(start *system.World, cycle []system.Step) (model.Set, error) {
	w := start.Renumbered().Clone()
	starved, pending := w.In(model.Waiting), duties(w)
	ordered := w.System().KeepsOrder()
	for _, step := range cycle {
		if !w.Enabled(step, false) {
			return model.Set{}, errors.New("a step of the cycle cannot happen")
		}
		done := dutyOf(w, step)
		outcome, err := w.Do(step)
		if err != nil {
			return model.Set{}, err
		}
		w = w.Renumbered()
		starved = starved.Intersect(w.In(model.Waiting))
		open := duties(w)
		// A message that is put off for ever ends up with stamps that no
		// renumbering changes, so one whose stamps do change is not that message.
		pending = slices.DeleteFunc(pending, func(d duty) bool {
			stays := slices.ContainsFunc(open, func(o duty) bool { return o == d || ordered && o.step == d.step })
			afresh := d.step.Kind == model.Timer && d.step.Node == step.Node && outcome.Rearms(d.step.Timer)
			return !stays || afresh || d.step == done.step && (ordered || d.message == done.message)
		})
	}
	switch {
	case len(cycle) == 0 || w.Fingerprint() != start.Fingerprint():
		return model.Set{}, errors.New("the cycle does not return to the state where it began")
	case len(pending) > 0:
		step := pending[0].step
		const unfair = "the cycle is unfair: it puts off a %v step at %v for ever"
		return model.Set{}, fmt.Errorf(unfair, step.Kind, step.Node)
	}
	return starved, nil
}
