package exploretest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/question"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// Rapid has package rapid draw cases: a number of nodes, how often each requests,
// a budget of faults, and the seed of some random runs. It shrinks a failure to the
// smallest case that it can, and then that case's run to the fewest steps.
//
// The options give the most that is drawn: by default 5 nodes, 3 rounds and no
// faults. N starts at 2, so rules must not count on a larger one. [explore.Runs]
// sets the runs in each case, and the default properties include linearizable.
// Rapid's own flags, such as -rapid.checks and -rapid.seed, apply.
func Rapid[S, M any](t testing.TB, p model.Protocol[S, M], options ...explore.Option) {
	t.Helper()
	d := newDrawing(t, p, options)
	defer d.explainFailure(t)
	rapid.Check(t, d.check)
	if d.firstRun.Has(explore.Violated) {
		expectNoViolation(t, d.firstRun)
	} else if !d.entered {
		t.Error(vacuous)
	}
}

// Fuzz is [Rapid] with the cases drawn by `go test -fuzz`:
//
//	func FuzzMyLock(f *testing.F) { exploretest.Fuzz(f, MyLock{}) }
//
// Without -fuzz it tries a few fixed cases, and those that have failed before.
func Fuzz[S, M any](f *testing.F, p model.Protocol[S, M], options ...explore.Option) {
	f.Helper()
	limits := newDrawing(f, p, options)
	if limits.firstRun.Has(explore.Violated) {
		expectNoViolation(f, limits.firstRun)
		return
	}
	source := rand.NewChaCha8([32]byte{})
	for range 8 {
		input := make([]byte, 256)
		_, _ = source.Read(input) // it never fails
		f.Add(input)
	}
	tried, entered := false, false
	f.Fuzz(func(t *testing.T, input []byte) {
		d := *limits
		defer d.explainFailure(t)
		// Rapid skips an input that runs out before all is drawn.
		rapid.MakeFuzz(d.check)(t, slices.Concat(input, make([]byte, 64*model.MaxNodes)))
		tried, entered = true, entered || d.entered
	})
	if tried && !entered {
		f.Error(vacuous)
	}
}

// A drawing is the cases of one test.
type drawing struct {
	protocol system.Protocol
	options  []explore.Option
	most     model.Settings
	// firstRun is a single run at the most, whose violation counts even if no case has one.
	firstRun *explore.Report
	entered  bool
	// failed is the trace of the latest case that failed.
	failed *counterexamples.Trace
}

func newDrawing[S, M any](t testing.TB, p model.Protocol[S, M], options []explore.Option) *drawing {
	t.Helper()
	sys, _, err := question.Resolve(system.Of(p), slices.Concat([]explore.Option{explore.Nodes(5)}, options)...)
	if err != nil {
		t.Fatal(err)
	}
	byDefault, _ := properties.Select(sys.Protocol()) // Resolve has checked the rules
	const unlikelySeed = 1<<64 - 59
	options = slices.Concat([]explore.Option{
		explore.Random(), explore.Seed(unlikelySeed), explore.Runs(100), explore.Nodes(5),
		explore.Properties(append(properties.Names(byDefault), properties.Linearizable)...),
	}, options)

	// A single run shows what the options come to.
	report := check(t, p, append(slices.Clip(options), explore.Runs(1)))
	if report.Sample.Seed != unlikelySeed || report.Sample.Shards > 1 {
		t.Fatal("rapid draws the runs, so Seed and Shard have no effect: use -rapid.seed")
	}
	d := &drawing{protocol: system.Of(p), options: options, most: report.Settings, firstRun: report}
	d.most.Rounds = report.Results[0].Rounds
	return d
}

func (d *drawing) check(t *rapid.T) {
	// Rapid's draws favour small values, which would make a poor scheduler. It draws
	// the seed, and the search draws the steps.
	options := append(
		slices.Clip(d.options),
		explore.Settings(d.drawSettings(t)),
		explore.Seed(rapid.Uint64().Draw(t, "schedule")),
	)
	if d.failed != nil && d.failed.Property != counterexamples.Mistake {
		options = append(options, explore.Properties(d.failed.Property))
	}
	report, err := explore.Run(t.Context(), d.protocol, options...)
	if mistake, ok := errors.AsType[*explore.MistakeError](err); ok {
		d.fail(t, mistake.Trace)
		return
	} else if err != nil {
		t.Fatal(err)
	}
	d.entered = d.entered || report.Entered
	for _, result := range report.Results {
		if result.Trace != nil {
			d.fail(t, result.Trace)
		}
	}
}

// fail keeps to the first kind of failure. Rapid tells failures apart by the line
// that reports them, so it would let one violation shrink into another.
func (d *drawing) fail(t *rapid.T, trace *counterexamples.Trace) {
	if d.failed == nil || d.failed.Property == trace.Property {
		d.failed = trace
		t.Fatal(trace.Heading())
	}
}

// drawSettings returns valid settings that allow no more than the most.
func (d *drawing) drawSettings(t *rapid.T) model.Settings {
	s := d.most
	s.Nodes = rapid.IntRange(min(max(2, int(slices.Min(s.Requesters))), s.Nodes), s.Nodes).Draw(t, "nodes")
	// Options such as voting sets, or the nodes that join, may not fit a smaller N.
	smaller := model.Settings{Nodes: s.Nodes, Faults: s.Faults, CrashWho: s.CrashWho}
	if _, err := system.New(d.protocol, smaller); err != nil {
		s.Nodes = d.most.Nodes
	}

	// Drawn one by one, the nodes' rounds would hardly ever all be at their most.
	busiest := rapid.Bool().Draw(t, "busiest")
	s.Requesters, s.Rounds = nil, nil
	for i, node := range d.most.Requesters {
		if int(node) > s.Nodes {
			continue
		}
		// The first always requests, since no requesters would stand for all.
		rounds := d.most.Rounds[i%len(d.most.Rounds)]
		if !busiest {
			rounds = drawRounds(t, node, rounds, s.Requesters == nil)
		}
		if rounds != 0 {
			s.Requesters, s.Rounds = append(s.Requesters, node), append(s.Rounds, rounds)
		}
	}

	f := &s.Faults
	for _, fault := range system.AllFaults {
		if count := f.Of(fault.Kind); *count > 0 {
			*count = rapid.IntRange(0, *count).Draw(t, fault.Flag)
		}
	}
	f.Restarts = min(f.Restarts, f.Crashes)
	if f.Crashes == 0 {
		s.CrashIdleOnly, s.CrashWho = false, ""
	}
	return s
}

func drawRounds(t *rapid.T, node model.Node, most int, needed bool) int {
	least, label := 0, fmt.Sprint("rounds of ", node)
	if needed {
		least = 1
	}
	if most == model.Unbounded {
		return rapid.SampledFrom([]int{0, 1, 2, model.Unbounded}[least:]).Draw(t, label)
	}
	return rapid.IntRange(least, most).Draw(t, label)
}

// explainFailure runs once rapid has ended with its smallest case.
func (d *drawing) explainFailure(t testing.TB) {
	if d.failed != nil {
		fmt.Fprintln(
			t.Output(),
			failureUnder(t, d.failed, fmt.Sprintf(" and\n  explore.Settings(%#v)", d.failed.Settings)),
		)
	}
}
