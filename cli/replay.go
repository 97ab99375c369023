package cli

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

func replayCommand() command {
	return command{
		name: "replay", operands: "FILE", summary: "run a saved or typed trace again, and print or draw it",
		details: `FILE is a saved trace, or steps typed one a line in the words of a report; - is standard input.
Typed steps take their settings from the flags. A saved trace brings its own, of which -proto,
-opt, -net, -delay, -drift, -pause and -props can be changed, to try a fix. With -find or -whenever,
the run is held against that question instead of the properties.

Exit status, in every format:
  0  every step was taken, and nothing is violated; or -show was given
  1  the run violates a property, or does what -find describes
  2  bad input, or the steps could not be taken: a saved trace is then shown as it was saved`,
		define: func(s *session, flags *flag.FlagSet) action {
			r := &replay{settings: s.settingsFlags(flags, "1"), destination: s.destinationFlags(flags)}
			propsFlag(flags, &r.properties,
				"the `NAMES` of the properties to judge (default: the trace's own, and those checked by default)")
			r.asked = newExpressionFlags(flags)
			flags.BoolVar(&r.json, "json", false, "print the verdicts on the run as one JSON object, and nothing else")
			flags.BoolVar(&r.showOnly, "show", false, "show a saved trace as it was saved, without running it")
			return r.run
		},
	}
}

type replay struct {
	*destination
	settings       *settingsFlags
	asked          *expressionFlags
	showOnly, json bool
}

func (r *replay) run(operands []string) (status, error) {
	if err := cmp.Or(r.asked.check(r.flags), r.checkJSON(), r.resolve(operands[0])); err != nil {
		return 0, err
	}
	trace, script, err := r.readRun(operands[0])
	switch {
	case err != nil:
		return 0, err
	case trace != nil:
		return r.saved(trace)
	}
	return r.typed(script)
}

func (r *replay) checkJSON() error {
	if !r.json {
		return nil
	}
	return refuse(r.flags, "with -json, which prints the verdicts and not the trace", "format", "o", "show")
}

func (r *replay) typed(script tracing.Script) (status, error) {
	p, settings, err := r.settings.resolve()
	err = cmp.Or(refuse(r.flags, "on typed steps, which have to be run", "show"), err)
	if err != nil {
		return 0, err
	}
	sys, judged, err := r.asked.pose(r.session, p, settings, r.properties)
	if err != nil {
		return 0, err
	}
	outcome, err := script.Replay(r.ctx, sys, judged)
	if err != nil {
		return 0, err
	}
	rerun := rerun{Outcome: outcome, judged: judged, asked: r.asked}
	if rerun.Stuck == nil {
		return r.present(rerun, p)
	}
	if r.json {
		r.writeJSON(rerun.asJSON())
	} else if r.forPeople() && r.file == "" && len(rerun.Run.Steps) > 0 {
		err = r.writeRerun(r.stdout, rerun)
	}
	return 0, cmp.Or(err, rerun.Stuck)
}

func (r *replay) saved(trace *counterexamples.Trace) (status, error) {
	changeable := []string{"proto", "opt", "net", "delay", "drift", "pause", "props"}
	changeable = append(changeable, expressionNames...)
	if err := r.settings.refuseAllBut(changeable...); err != nil {
		return 0, err
	}
	if err := refuse(r.settings.flags, "with -show", changeable...); err != nil && r.showOnly {
		return 0, err
	}
	var known *system.Protocol
	p, obstacle := r.settings.protocolOf(trace)
	if obstacle == nil {
		known = &p
	} else if r.settings.proto != "" {
		return 0, obstacle
	}

	if obstacle == nil && !r.showOnly {
		if err := r.checkChanges(p); err != nil {
			return 0, err
		}
		var rerun rerun
		rerun, obstacle = r.rerun(trace, p)
		if r.ctx.Err() != nil {
			return 0, r.ctx.Err()
		}
		if obstacle == nil {
			return r.present(rerun, p)
		}
	}
	if r.json {
		return 0, obstacle
	}
	const shown = "shown as it was saved, not re-run"
	err := r.deliver(func(to *output) error { return r.write(to, trace, known) })
	if err != nil || !r.showOnly {
		return 0, cmp.Or(err, fmt.Errorf("%s: %w", shown, obstacle))
	}
	r.remark("The trace is " + shown + ".")
	return exitOK, nil
}

// refuseAllBut is an error if a flag would change another of a saved trace's settings than those named.
func (f *settingsFlags) refuseAllBut(changeable ...string) error {
	isChangeable := func(name string) bool { return slices.Contains(changeable, name) }
	fixed := slices.DeleteFunc(slices.Clone(settingNames), isChangeable)
	return refuse(f.flags, "on a saved trace, which has its own settings", fixed...)
}

// protocolOf does not take a protocol for the trace's just because their names agree.
func (f *settingsFlags) protocolOf(trace *counterexamples.Trace) (system.Protocol, error) {
	p, err := f.session.protocol(cmp.Or(f.proto, trace.Protocol))
	switch {
	case f.proto != "":
		return p, err
	case err != nil:
		return p, fmt.Errorf("this program has no protocol %q", trace.Protocol)
	case p.Package() != trace.Package:
		return p, fmt.Errorf("the trace's %s is from package %q, and this program's from %q "+
			"(-proto %s runs it all the same)", trace.Protocol, trace.Package, p.Package(), shellWord(trace.Protocol))
	}
	return p, nil
}

// checkChanges tells a slip in the flags from a trace that no longer fits its protocol.
func (r *replay) checkChanges(p system.Protocol) error {
	if _, err := p.WithOptions(r.settings.options); err != nil {
		return err
	}
	_, err := properties.Select(p, r.properties...)
	return err
}

// rerun fails unless there is a verdict: a violation, or every step taken.
func (r *replay) rerun(saved *counterexamples.Trace, p system.Protocol) (rerun, error) {
	trace := new(*saved)
	trace.Options = map[string]string{}
	maps.Copy(trace.Options, saved.Options)
	maps.Copy(trace.Options, r.settings.options)
	trace.Settings.Network = cmp.Or(r.settings.settings.Network, trace.Settings.Network)
	timing, asked := &trace.Settings.Timing, r.settings.settings.Timing
	if given(r.flags, "delay") != "" {
		timing.Delay = asked.Delay
	}
	if given(r.flags, "drift") != "" {
		timing.Drift = asked.Drift
	}
	if given(r.flags, "pause") != "" {
		timing.Pause = asked.Pause
	}
	if !r.asked.IsZero() {
		// The run is held against another question than the one that it was saved for.
		trace.Property, trace.Find = "", ""
		trace.Whenever = ""
	}
	sys, err := tracing.SystemOf(r.ctx, trace, p)
	if err != nil {
		return rerun{}, err
	}
	judged, err := tracing.Judges(trace, sys.Protocol())
	if r.properties != nil || !r.asked.IsZero() {
		sys, judged, err = r.asked.pose(r.session, sys.Protocol(), sys.Settings(), r.properties)
	}
	if err != nil {
		return rerun{}, err
	}
	outcome, err := tracing.ScriptOf(saved).Replay(r.ctx, sys, judged)
	if err != nil {
		return rerun{}, err
	}
	for _, t := range outcome.Violations {
		if tracing.Repeats(t, saved) {
			t.Shortest, t.ByHand = saved.Shortest, saved.ByHand // only the saved trace knows how it was found
		}
	}
	if len(outcome.Violations) == 0 {
		err = outcome.Stuck
	}
	return rerun{outcome, judged, trace, r.asked}, err
}

// present writes a rerun in the chosen format, and says how it went.
func (r *replay) present(rerun rerun, p system.Protocol) (status, error) {
	err := r.deliver(func(to *output) error {
		switch {
		case r.json:
			r.writeJSON(rerun.asJSON())
			return nil
		case r.forPeople():
			return r.writeRerun(to, rerun)
		case *r.format == goFormat && rerun.saved != nil: // a test of the bug, even if it has been fixed
			return r.write(to, rerun.saved, &p)
		}
		return r.write(to, rerun.shown(), &p)
	})
	if err != nil {
		return 0, err
	}
	mistake := rerun.violation(counterexamples.Mistake)
	if mistake != nil && rerun.property() != counterexamples.Mistake {
		return 0, &explore.MistakeError{Trace: mistake}
	}
	if !r.json {
		for _, line := range rerun.verdict() {
			r.remark(line)
		}
	}
	if len(rerun.Violations) > 0 {
		return exitViolated, nil
	}
	return exitOK, nil
}
