package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore/internal/boundary"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// greatestDrift is the last that is below 100%.
const greatestDrift = 100*model.Percent - 1

// A MarginReport is the outcome of [Margins].
type MarginReport struct {
	// Assumed has the settings, bounds and warnings, and no results.
	Assumed *Report
	// Properties has one entry for each, in the order asked for.
	Properties []PropertyMargins
}

// PropertyMargins says how much pause, drift and delay a property survives. Each is
// for the case that the other two stay as the settings have them.
type PropertyMargins struct {
	Property     string
	Pause, Delay Margin[time.Duration]
	Drift        Margin[model.Drift]
}

// A Margin is where a property stops holding as one bound of [model.Timing] grows.
// If it is both proved and violated, and was not stopped, no value lies between the two.
type Margin[T time.Duration | model.Drift] struct {
	// Proved is whether the property holds at any value, and then it does up to
	// HoldsUpTo, for that many Rounds.
	Proved    bool
	HoldsUpTo T
	Rounds    model.Rounds
	// Trace, if there is one, violates the property at ViolatedAt.
	Trace      *counterexamples.Trace
	ViolatedAt T
	// Stopped says why the margin is not exact, if a limit or an interrupt ended a search.
	Stopped string
}

// String is "under 5s", "at most 14.2857142%", "any" or "none"; or it says what is known.
func (m Margin[T]) String() string {
	switch {
	case m.Stopped != "" && m.Proved:
		return fmt.Sprintf("unknown, at least %v", m.HoldsUpTo)
	case m.Stopped != "":
		return "unknown"
	case !m.Proved:
		return "none"
	case m.Trace == nil:
		return "any"
	case m.ViolatedAt%1000 == 0:
		return fmt.Sprintf("under %v", m.ViolatedAt)
	}
	return fmt.Sprintf("at most %v", m.HoldsUpTo)
}

// Margins finds the longest pause, drift and delay under which each property of a
// timed protocol holds: to the nanosecond, and to one part in a billion. By default it
// is about mutex, and the rounds are chosen as [Check] chooses them. The error is about
// the options, or is a [*MistakeError].
func Margins[S, M any](ctx context.Context, p model.Protocol[S, M], options ...Option) (*MarginReport, error) {
	return RunMargins(ctx, system.Of(p), options...)
}

// RunMargins is [Margins] for a protocol that is chosen at run time.
func RunMargins(ctx context.Context, p system.Protocol, options ...Option) (*MarginReport, error) {
	plan := planOf(options)
	if len(plan.Properties) == 0 {
		plan.Properties = []string{properties.Mutex}
	}
	sys, chosen, err := plan.Resolve(p)
	switch {
	case err != nil:
		return nil, err
	case plan.random.on:
		return nil, errors.New("a margin needs a proof, which a random search cannot give")
	case !sys.About().Timed:
		return nil, fmt.Errorf("%s has no margins: its timers have no durations%s", sys.About().Name, p.TimingHint())
	}
	report := &MarginReport{Assumed: newReport(sys)}
	if len(plan.Settings.Rounds) == 0 {
		report.Assumed.Settings.Rounds = nil
	}
	for _, property := range chosen {
		q := marginQuestion{
			ctx: ctx, protocol: p, options: append(slices.Clip(options), Properties(property.Name)),
			assumed: report.Assumed, results: map[searchKey]Result{},
		}
		margins, err := q.answer()
		if err != nil {
			return nil, err
		}
		margins.Property = property.Name
		report.Properties = append(report.Properties, margins)
	}
	return report, nil
}

// A marginQuestion is about one property.
type marginQuestion struct {
	ctx      context.Context
	protocol system.Protocol
	options  []Option
	assumed  *Report
	// results lets the three margins share the search under the timing that was given.
	results map[searchKey]Result
}

type searchKey struct {
	timing        model.Timing
	choosesRounds bool
}

func (q marginQuestion) search(settings model.Settings) (Result, error) {
	key := searchKey{settings.Timing, len(settings.Rounds) == 0}
	if result, known := q.results[key]; known {
		return result, nil
	}
	report, err := Run(q.ctx, q.protocol, append(slices.Clip(q.options), Settings(settings))...)
	if err != nil {
		return Result{}, err
	}
	result := report.Results[0]
	q.results[key] = result
	if result.Verdict == Holds && report.Empty() && !slices.Contains(q.assumed.Warnings, emptyMargin) {
		q.assumed.Warnings = append(q.assumed.Warnings, emptyMargin)
	}
	return result, nil
}

const emptyMargin = "a proof below is an empty one: nobody ever enters in it"

func (q marginQuestion) answer() (m PropertyMargins, err error) {
	m.Pause, err = findMargin(q, 0, model.Forever, func(t *model.Timing) *time.Duration { return &t.Pause })
	if err != nil {
		return m, err
	}
	m.Drift, err = findMargin(q, 0, greatestDrift, func(t *model.Timing) *model.Drift { return &t.Drift })
	if err != nil {
		return m, err
	}
	// A Delay of 0 stands for no bound.
	m.Delay, err = findMargin(q, 1, model.Forever, func(t *model.Timing) *time.Duration { return &t.Delay })
	return m, err
}

var errUnsettled = errors.New("a search was stopped")

// findMargin starts with one round if none are given, because that is cheap and the margin
// is mostly the same. A single search that chooses its rounds then confirms it.
func findMargin[T time.Duration | model.Drift](
	q marginQuestion, least, most T, bound func(*model.Timing) *T,
) (Margin[T], error) {
	asked := marginSearch[T]{marginQuestion: q, bound: bound, rounds: q.assumed.Settings.Rounds}
	if len(asked.rounds) > 0 {
		return asked.find(least, most)
	}
	oneRound := marginSearch[T]{marginQuestion: q, bound: bound, rounds: model.Rounds{1}}
	margin, err := oneRound.find(least, most)
	if err != nil || !margin.Proved || margin.Stopped != "" {
		return margin, err
	}
	deeper, err := q.search(asked.settingsAt(int64(margin.HoldsUpTo)))
	if deeper.Verdict == Violated {
		return asked.find(least, most)
	}
	if deeper.Verdict == Holds {
		margin.Rounds = deeper.Rounds
	}
	return margin, err
}

// A marginSearch varies one bound of the timing. It is a [boundary.Oracle].
type marginSearch[T time.Duration | model.Drift] struct {
	marginQuestion
	bound  func(*model.Timing) *T
	rounds model.Rounds // empty if each search chooses them
	margin Margin[T]
	// steps are those of the margin's trace.
	steps []system.Step
}

func (s *marginSearch[T]) find(least, most T) (Margin[T], error) {
	given := s.assumed.Settings.Timing
	holds, err := boundary.Find(s, int64(least), int64(*s.bound(&given)), int64(most))
	if err != nil && !errors.Is(err, errUnsettled) {
		return Margin[T]{}, err
	}
	if T(holds) >= least {
		s.margin.Proved, s.margin.HoldsUpTo = true, T(holds)
	}
	return s.margin, nil
}

func (s *marginSearch[T]) settingsAt(value int64) model.Settings {
	settings := s.assumed.Settings
	settings.Rounds = s.rounds
	*s.bound(&settings.Timing) = T(value)
	return settings
}

// systemAt allows the rounds that the margin's trace needs.
func (s *marginSearch[T]) systemAt(value int64) (*system.System, error) {
	settings := s.settingsAt(value)
	settings.Rounds = s.margin.Trace.Settings.Rounds
	return system.New(s.protocol, settings)
}

func (s *marginSearch[T]) Violated(value int64) (bool, error) {
	result, err := s.search(s.settingsAt(value))
	if err != nil {
		return false, err
	}
	if result.Verdict == Holds {
		s.margin.Rounds = result.Rounds
		return false, nil
	}
	if result.Trace == nil {
		s.margin.Stopped = cmp.Or(result.Stopped, "the search gave no verdict")
		return false, errUnsettled
	}
	s.margin.Trace, s.margin.ViolatedAt = result.Trace, T(value)
	sys, err := s.systemAt(value)
	if err != nil {
		return true, err
	}
	s.steps, err = tracing.ScriptOf(result.Trace).Follow(sys)
	return true, err
}

func (s *marginSearch[T]) StillWorks(value int64) bool {
	sys, err := s.systemAt(value)
	if err != nil {
		return false
	}
	w := sys.Start()
	for _, step := range s.steps {
		if !w.Enabled(step, true) {
			return false
		}
		if _, err := w.Do(step); err != nil {
			return false
		}
	}
	return true
}
