package tracing

import (
	"errors"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// A recorder takes steps, and writes them into a trace.
type recorder struct {
	*properties.Monitor
	w *system.World
	// timeline is nil unless the protocol is timed.
	timeline *system.Timeline
}

func newRecorder(sys *system.System, judged ...properties.Property) *recorder {
	w := sys.Start()
	r := &recorder{Monitor: properties.NewMonitor(w, judged...), w: w}
	if sys.About().Timed {
		r.timeline = sys.NewTimeline()
	}
	return r
}

var errOutOfBounds = errors.New("the run leaves the protocol's bounds")

// take adds an enabled step to t. Its error is a mistake, or errOutOfBounds.
func (r *recorder) take(t *counterexamples.Trace, step system.Step) error {
	if err := r.write(t, step); err != nil {
		return err
	}
	return r.checkBounds()
}

func (r *recorder) checkBounds() error {
	out, err := r.OutOfBounds()
	if out {
		return errOutOfBounds
	}
	return err
}

// write does an enabled step and appends it to t, even if it fails.
func (r *recorder) write(t *counterexamples.Trace, step system.Step) error {
	w := r.w
	taken := counterexamples.Step{
		Text: Describe(w, step), Kind: step.Kind.String(), Node: step.Node, Peer: step.Peer,
		Timer: step.Timer,
	}
	if system.Consumes(step.Kind) {
		taken.Message = w.Channel(step.Peer, step.Node)[step.Index].ID
	}
	outcome, err := r.Do(step)
	if r.timeline != nil {
		r.timeline.Add(w, step, outcome)
	}
	for i, m := range outcome.Sends {
		taken.Sends = append(taken.Sends, messageOf(m, outcome.FirstID+i))
	}
	for _, m := range outcome.ToSelf {
		taken.ToSelf = append(taken.ToSelf, printable.Line(m.Text()))
	}
	taken.SteppedDown, taken.GaveUp = outcome.SteppedDown, outcome.GaveUp
	taken.After, taken.Failed = stateOf(w, step.Node, outcome.Armed), err != nil
	t.Steps = append(t.Steps, taken)
	return err
}
