package exploretest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/model"
)

const vacuous = "the check is vacuous, because no node ever entered the critical section"

// Prove searches every state, and fails the test unless each property holds. It
// also fails if no node ever enters, since a lock that admits nobody proves nothing.
//
// It logs the bounds of the proof. A search that is too large stops shortly before
// the test's deadline, and fails with what it has covered.
func Prove[S, M any](t testing.TB, p model.Protocol[S, M], options ...explore.Option) *explore.Report {
	t.Helper()
	report := check(t, p, options)
	if report.Sample != nil {
		t.Fatal("a random search proves nothing: call Stress instead of Prove")
	}
	expectNoViolation(t, report)
	return report
}

// Stress tries random runs, which reach a far larger N than [Prove] but prove
// nothing. It fails the test on a violation, if the runs cannot be finished in time,
// or if no node enters in any. The seed is 1 unless an option gives another, so that
// the test does the same every time.
func Stress[S, M any](t testing.TB, p model.Protocol[S, M], options ...explore.Option) *explore.Report {
	t.Helper()
	report := check(t, p, slices.Concat([]explore.Option{explore.Random(), explore.Seed(1)}, options))
	expectNoViolation(t, report)
	return report
}

// Refute expects a violation of one property, and returns its trace. If the search
// finds none, the test ends as a failure.
func Refute[S, M any](
	t testing.TB,
	p model.Protocol[S, M],
	property string,
	options ...explore.Option,
) *counterexamples.Trace {
	t.Helper()
	report := check(t, p, slices.Concat(options, []explore.Option{explore.Properties(property)}))
	result := report.Results[0]
	if result.Trace == nil {
		t.Fatal("expected a violation of " + property + ", but:\n" + summary(report))
	}
	t.Log(explained(result.Trace))
	return result.Trace
}

// check ends the test if the options are bad, or the protocol's code has a mistake.
func check[S, M any](t testing.TB, p model.Protocol[S, M], options []explore.Option) *explore.Report {
	t.Helper()
	ctx, cancel := beforeDeadline(t)
	defer cancel()
	report, err := explore.Check(ctx, p, options...)
	if mistake, ok := errors.AsType[*explore.MistakeError](err); ok {
		t.Fatal(failure(t, mistake.Trace))
	} else if err != nil {
		t.Fatal(err)
	}
	return report
}

// beforeDeadline leaves a tenth of the test's time for the report, which would
// otherwise be a dump of goroutines.
func beforeDeadline(t testing.TB) (context.Context, context.CancelFunc) {
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := timed.Deadline(); ok {
			return context.WithTimeout(t.Context(), time.Until(deadline)/10*9)
		}
	}
	return context.WithCancel(t.Context())
}

func expectNoViolation(t testing.TB, report *explore.Report) {
	t.Helper()
	for _, alike := range report.Violations() {
		t.Error(failure(t, alike[0].Trace))
	}
	switch {
	case report.Violations() != nil:
		t.Log(summary(report))
	case report.StoppedEarly():
		t.Error("the search did not finish: make it smaller, or give it more time or memory\n" + summary(report))
	case !report.Entered:
		t.Error(vacuous + "\n" + summary(report))
	default:
		t.Log(summary(report))
	}
}
