package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/prose"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// A diagnosis is what the model makes of a real run.
type diagnosis struct {
	sentences []string
	violated  bool
	// path is that of the trace, unless untraced says why there is none.
	path     string
	untraced error
}

// diagnose replays a log, and saves the trace in a folder.
func diagnose(ctx context.Context, p system.Protocol, log *steplog.Log, dir string) (*diagnosis, error) {
	judged, err := properties.Select(p, properties.Mutex, properties.Deadlock)
	if err != nil {
		return nil, err
	}
	run, err := log.Replay(ctx, p, judged)
	if err != nil {
		return nil, err
	}
	d := &diagnosis{violated: run.Violated != nil || run.Mistake != nil}
	length := humanize.Comma(int64(len(run.Steps)))
	var trace *counterexamples.Trace
	switch {
	case run.Mistake != nil:
		d.say("The model follows the log, and at step %s %v.", length, run.Mistake)
		trace, d.untraced = traceViolation(ctx, p, log, judged[0], run.Steps)
	case run.Violated != nil:
		d.say("The model follows the log, and violates %s at step %s.", run.Violated.Name, length)
		trace, d.untraced = traceViolation(ctx, p, log, *run.Violated, run.Steps)
	default:
		d.say("The model follows all %s steps of the log, with no overlap and no deadlock.", length)
		d.describeEnd(run.World)
		trace, d.untraced = traceRun(ctx, p, log, run.Steps)
	}
	if d.untraced != nil {
		return d, nil
	}
	if len(trace.Steps) < len(run.Steps) {
		d.say("%s of those steps are enough for that.", humanize.Comma(int64(len(trace.Steps))))
	}
	if run.Violated != nil {
		d.sentences = append(d.sentences, trace.Explanation...)
	}
	d.path, d.untraced = save(trace, dir)
	return d, nil
}

func (d *diagnosis) say(format string, args ...any) {
	d.sentences = append(d.sentences, fmt.Sprintf(format, args...))
}

// describeEnd says what a node that still waits is waiting for, which is not the protocol's fault.
func (d *diagnosis) describeEnd(w *system.World) {
	if w.In(model.Waiting).Len() == 0 {
		return
	}
	d.say("Still waiting at the end: %v.", w.In(model.Waiting))
	for _, node := range w.System().Nodes() {
		local := w.Local(node)
		if local.Phase == model.Critical {
			d.say("%v is inside, and has not unlocked.", node)
		}
		for _, timer := range local.Timers {
			d.say("%v has a timer, %s, that has yet to fire.", node, timer.Name)
		}
		var unhandled []string
		for _, from := range w.System().Nodes() {
			if channel := w.Channel(from, node); len(channel) > 0 {
				unhandled = append(unhandled, fmt.Sprintf("%s from %v", channel[0].Text(), from))
			}
		}
		if unhandled != nil {
			d.say("%v has not handled %s.", node, english.WordSeries(unhandled, "or"))
		}
	}
}

// traceViolation leaves out the steps that the violation does not need.
func traceViolation(
	ctx context.Context, p system.Protocol, log *steplog.Log, violated properties.Property, steps []system.Step,
) (*counterexamples.Trace, error) {
	sys, err := log.System(p, steps)
	if err != nil {
		return nil, err
	}
	run := tracing.Shrink(ctx, sys, violated, tracing.Run{Steps: steps})
	if len(run.Steps) > tracefile.MaxSteps {
		return nil, tracefile.ErrTooLong
	}
	sys, err = log.System(p, run.Steps)
	if err != nil {
		return nil, err
	}
	return tracing.Record(sys, violated, run)
}

func traceRun(
	ctx context.Context, p system.Protocol, log *steplog.Log, steps []system.Step,
) (*counterexamples.Trace, error) {
	if len(steps) > tracefile.MaxSteps {
		return nil, tracefile.ErrTooLong
	}
	sys, err := log.System(p, steps)
	if err != nil {
		return nil, err
	}
	walk, err := tracing.NewWalk(ctx, sys, nil, steps)
	if err != nil {
		return nil, err
	}
	return walk.Run, nil
}

func (s *session) writeDiagnosis(w io.Writer, d *diagnosis) {
	for _, sentence := range d.sentences {
		fmt.Fprintln(w, prose.Hang("  ", printable.Line(sentence)))
	}
	if d.untraced != nil {
		fmt.Fprintln(w, prose.Hang("", printable.Line(fmt.Sprintf("There is no trace: %v.", d.untraced))))
		return
	}
	fmt.Fprint(w, s.savedAs(d.path))
}
