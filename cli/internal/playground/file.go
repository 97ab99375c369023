package playground

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracefile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// An Opened file is a run.
type Opened struct {
	Run
	// Obstacle says why a trace is only shown as it was saved.
	Obstacle string `json:"obstacle"`
}

func (p *Program) open(ctx context.Context, file []byte) (*Opened, error) {
	text, err := tracefile.ReadText(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if !tracefile.IsSaved(text) {
		return nil, errors.New("this is not a saved trace, which is a JSON file")
	}
	trace, err := counterexamples.Parse(text)
	if err != nil {
		return nil, err
	}
	run, err := p.rerun(ctx, trace)
	if err == nil {
		return &Opened{Run: run}, nil
	}
	run = runOf(trace)
	run.Saved = string(text)
	return &Opened{run, err.Error()}, nil
}

// rerun returns a trace in today's words, if today's code takes all its steps.
func (p *Program) rerun(ctx context.Context, trace *counterexamples.Trace) (Run, error) {
	if !slices.ContainsFunc(p.Protocols, func(known system.Protocol) bool {
		return known.About().Name == trace.Protocol && known.Package() == trace.Package
	}) {
		return Run{}, fmt.Errorf("this playground has no protocol %s of package %s", trace.Protocol, trace.Package)
	}
	run := runOf(trace)
	run.Flags = flagsOf(trace)
	sys, judged, err := p.systemOf(ctx, run)
	if err != nil {
		return Run{}, err
	}
	outcome, err := tracing.ScriptOf(trace).Replay(ctx, sys, judged)
	if err != nil {
		return Run{}, err
	}
	if outcome.Stuck != nil {
		return Run{}, outcome.Stuck
	}
	if steps := runOf(outcome.Run).Steps; len(steps) == len(run.Steps) {
		run.Steps = steps
	}
	return run, nil
}

// flagsOf returns those that give the trace's system.
func flagsOf(t *counterexamples.Trace) (flags []string) {
	add := func(name, value string) {
		if value != "" {
			flags = append(flags, "-"+name+"="+value)
		}
	}
	s := t.Settings
	add("proto", t.Protocol)
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		add("opt", name+"="+t.Options[name])
	}
	add("n", strconv.Itoa(s.Nodes))
	rounds, _ := s.Rounds.MarshalText() // which cannot fail
	add("rounds", string(rounds))
	if len(s.Requesters) < s.Nodes || !slices.IsSorted(s.Requesters) {
		add("requesters", strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Requesters), "[]"), " ", ","))
	}
	add("net", s.Network.String())
	for _, fault := range system.AllFaults {
		if count := *s.Faults.Of(fault.Kind); count > 0 {
			add(fault.Flag, strconv.Itoa(count))
		}
	}
	if s.CrashIdleOnly {
		add("crash-when", "idle")
	}
	add("crash-who", string(s.CrashWho))
	if t.Timed {
		add("delay", model.FormatBound(s.Timing.Delay))
		add("drift", s.Timing.Drift.String())
		add("pause", model.FormatBound(s.Timing.Pause))
	}
	if s.NoPrompts && t.Find == "" && t.Whenever == "" {
		add("prompts", "false")
	}
	if t.IgnoresBounds {
		add("bounds", "false")
	}
	add("find", t.Find)
	for _, then := range t.Then {
		add("then", then)
	}
	add("whenever", t.Whenever)
	add("eventually", t.Eventually)
	return flags
}

// asSaved is a trace file's first steps.
func asSaved(text string, at int) (*replay, error) {
	trace, err := counterexamples.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	r := &replay{Outcome: &tracing.Outcome{Run: trace}}
	if at < len(trace.Steps) {
		trace.Steps, trace.Cycle = trace.Steps[:max(at, 0)], 0
		trace.Property, trace.Explanation = "", nil
	}
	if trace.Property != "" {
		r.Violations = []*counterexamples.Trace{trace}
	}
	return r, nil
}

func (p *Program) export(ctx context.Context, run Run, at int, format string) (string, error) {
	write, known := map[string]func(io.Writer, *counterexamples.Trace) error{
		"json": func(w io.Writer, t *counterexamples.Trace) error { return t.WriteJSON(w) },
		"svg":  draw.SVG,
		"html": draw.HTML,
	}[format]
	if !known {
		return "", fmt.Errorf("there is no format %q", format)
	}
	r, err := p.replay(ctx, run, at)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = write(&text, r.shown())
	return text.String(), err
}
