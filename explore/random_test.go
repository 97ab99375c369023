package explore_test

import (
	"context"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// sampled makes a few hundred random runs with a fixed seed, unless told otherwise.
func sampled(t *testing.T, p system.Protocol, options ...explore.Option) *explore.Report {
	t.Helper()
	report, err := trySampling(t.Context(), p, options...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func trySampling(ctx context.Context, p system.Protocol, options ...explore.Option) (*explore.Report, error) {
	usual := []explore.Option{explore.Random(), explore.Seed(1), explore.Runs(400)}
	return explore.Run(ctx, p, append(usual, options...)...)
}

func TestRandomVerdicts(t *testing.T) {
	type options = []explore.Option
	forEver := explore.Rounds(model.Unbounded)
	for _, c := range []struct {
		name     string
		protocol system.Protocol
		options  options
		violated string
	}{
		{"ricart-agrawala", system.Of(protocols.RicartAgrawala{}), options{explore.Nodes(6)}, ""},
		{"lone node", system.Of(protocols.RicartAgrawala{}), options{explore.Nodes(1), forEver}, ""},
		{"largest N", system.Of(protocols.RicartAgrawala{}),
			options{explore.Nodes(100), explore.Runs(3), explore.Rounds(1)}, ""},
		{"lamport for ever", system.Of(protocols.Lamport{}), options{forEver}, ""},
		{"lamport causal", system.Of(protocols.Lamport{}),
			options{explore.Nodes(4), explore.Network(model.Causal)}, ""},
		{"lamport unordered", system.Of(protocols.Lamport{}),
			options{explore.Network(model.Unordered), explore.Properties("mutex")}, "mutex"},
		{"endless token", system.Of(protocols.FairRing{}), options{explore.Nodes(5), forEver}, ""},
		{"ring", system.Of(protocols.Ring{}), options{forEver}, "fifo"},
		{"central", system.Of(protocols.Central{}), options{forEver}, "fifo"},
		{"central without prompts", system.Of(protocols.Central{}),
			options{explore.Settings(model.Settings{Nodes: 2, Rounds: model.Rounds{1},
				Network: model.FIFO, NoPrompts: true})}, ""},
		{"lowest first, bounded", system.Of(protocols.Central{Queue: "lowest"}), options{explore.Nodes(5)}, "fifo"},
		{"lowest first, for ever", system.Of(protocols.Central{Queue: "lowest"}),
			options{explore.Nodes(20), forEver}, "starvation fifo"},
		{"voting", system.Of(protocols.Voting{}), options{explore.Nodes(10)}, "deadlock starvation fifo"},
		{"maekawa", system.Of(protocols.Maekawa{}), options{explore.Nodes(13)}, "deadlock starvation fifo"},
		{"one requester", system.Of(protocols.Voting{}), options{explore.Nodes(10), explore.Requesters(7)}, ""},
		{"crash", system.Of(protocols.RicartAgrawala{}),
			options{explore.Faults(model.Faults{Crashes: 1})}, "deadlock starvation"},
		{"drop", system.Of(protocols.RicartAgrawala{}),
			options{explore.Faults(model.Faults{Drops: 1}), explore.Properties("mutex", "deadlock")}, "deadlock"},
		{"duplicate", system.Of(protocols.Ring{}),
			options{explore.Faults(model.Faults{Duplicates: 1}), explore.Properties("mutex", "deadlock")}, "mutex"},
		{"linearizable", system.Of(protocols.Voting{}),
			options{explore.Faults(model.Faults{Crashes: 2, Restarts: 1}), explore.Requesters(1),
				explore.Properties("linearizable")}, ""},
		{"scenario", system.Of(protocols.Lamport{Release: "head"}),
			options{explore.Properties("lamport-quiz", "mutex")}, "lamport-quiz"},
		{"livelock", system.Of(forgetfulRing{}), nil, "starvation"},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := sampled(t, c.protocol, c.options...)
			for _, result := range report.Results {
				want := explore.NotFound
				if slices.Contains(strings.Fields(c.violated), result.Property) {
					want = explore.Violated
				}
				if result.Verdict != want || (result.Trace != nil) != (want == explore.Violated) {
					t.Errorf("%s is %s, want %s", result.Property, result.Verdict, want)
				}
			}
			if len(report.Warnings) > 0 && c.name != "livelock" {
				t.Errorf("warnings: %q", report.Warnings)
			}
		})
	}
}

// forgetfulRing passes the token on for ever, and lets nobody in.
type forgetfulRing struct{ protocols.Ring }

func (forgetfulRing) Step(s struct{}, e model.Event[protocols.Kind], out model.Effects[protocols.Kind]) struct{} {
	if e.Kind == model.Deliver {
		out.Send(out.Self()%model.Node(out.N())+1, e.Msg)
	}
	return s
}

func TestRandomWarnsWhenRunsShowLittle(t *testing.T) {
	report := sampled(t, system.Of(forgetfulRing{}), explore.Properties("mutex", "deadlock"), explore.Runs(20))
	got := strings.Join(report.Warnings, "\n")
	if report.Has(explore.Violated) || !strings.Contains(got, "no node entered") ||
		!strings.Contains(got, "cut off") {
		t.Errorf("got %+v", report)
	}
}

func TestLinearizableAgreesWithMutex(t *testing.T) {
	for seed := range uint64(20) {
		report := sampled(t, system.Of(protocols.Ring{}), explore.Seed(seed), explore.Runs(8),
			explore.Nodes(1+int(seed%5)), explore.Faults(model.Faults{Duplicates: 1, Crashes: 1}),
			explore.Properties("mutex", "linearizable"))
		if mutex, second := report.Results[0], report.Results[1]; mutex.Verdict != second.Verdict ||
			mutex.Runs != second.Runs {
			t.Errorf("seed %d: got %+v and %+v", seed, mutex, second)
		}
	}
}

func TestLinearizableTraceReplays(t *testing.T) {
	protocol := system.Of(protocols.Lamport{})
	trace := sampled(t, protocol, explore.Nodes(2), explore.Network(model.Unordered),
		explore.Properties("linearizable")).Results[0].Trace
	if trace == nil || len(trace.Steps) > 6 || !strings.Contains(trace.Explanation[0], "acquired the lock while") {
		t.Fatalf("got %+v", trace)
	}
	sys, err := tracing.SystemOf(t.Context(), trace, protocol)
	if err != nil {
		t.Fatal(err)
	}
	judged, err := tracing.Judges(trace, protocol)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := tracing.ScriptOf(trace).Replay(t.Context(), sys, judged)
	if err != nil || len(outcome.Violations) == 0 || outcome.Violations[0].Property != "linearizable" {
		t.Errorf("the replay gave %+v, %v", outcome, err)
	}
}

func TestRandomCycleIsShrunk(t *testing.T) {
	report := sampled(t, system.Of(protocols.Central{Queue: "lowest"}), explore.Nodes(8),
		explore.Rounds(model.Unbounded))
	// Two nodes take turns, at five steps each.
	if trace := report.Result("starvation").Trace; trace.Cycle != 10 || len(trace.Steps) > 25 || trace.Shortest {
		t.Errorf("got a cycle of %d in %d steps", trace.Cycle, len(trace.Steps))
	}
}

func TestRandomResultsDependOnTheSeedAlone(t *testing.T) {
	protocol := system.Of(protocols.Lamport{})
	check := func(options ...explore.Option) *explore.Report {
		return sampled(
			t,
			protocol,
			append(options, explore.Network(model.Unordered), explore.Nodes(4), explore.CountSteps())...)
	}
	want := check(explore.Workers(1))
	for _, workers := range []int{2, 7} {
		if got := check(explore.Workers(workers)); !reflect.DeepEqual(got, want) {
			t.Errorf("%d workers gave %+v, and one %+v", workers, got, want)
		}
	}
	for _, together := range want.Results {
		if alone := check(explore.Properties(together.Property)).Results[0]; !reflect.DeepEqual(alone, together) {
			t.Errorf("alone %+v, together %+v", alone, together)
		}
	}
	if other := check(explore.Seed(2)); reflect.DeepEqual(other.Coverage, want.Coverage) {
		t.Error("another seed made the same runs")
	}
}

func TestRandomReportsTheSeedThatItChose(t *testing.T) {
	first, err := explore.Check(t.Context(), protocols.Voting{}, explore.Random(), explore.Properties("deadlock"))
	if err != nil {
		t.Fatal(err)
	}
	again := sampled(t, system.Of(protocols.Voting{}), explore.Seed(first.Sample.Seed),
		explore.Runs(first.Sample.Runs), explore.Properties("deadlock"))
	if !reflect.DeepEqual(first, again) {
		t.Errorf("first %+v, then %+v", first, again)
	}
}

func TestShardsMakeEachRunOnce(t *testing.T) {
	protocol := system.Of(protocols.RicartAgrawala{})
	whole := sampled(t, protocol, explore.CountSteps(), explore.Runs(100))
	steps, runs := map[string]int64{}, int64(0)
	for i := range 3 {
		shard := sampled(t, protocol, explore.CountSteps(), explore.Runs(100), explore.Shard(i+1, 3))
		runs += shard.Results[0].Runs
		for kind, count := range shard.Coverage.Steps {
			steps[kind] += count
		}
	}
	if runs != 100 || !reflect.DeepEqual(steps, whole.Coverage.Steps) {
		t.Errorf("%d runs took %v, want 100 and %v", runs, steps, whole.Coverage.Steps)
	}
	if len(steps) != 5 || steps["enter"] != steps["request"] || steps["deliver REPLY"] != 2*steps["request"] {
		t.Errorf("each request should enter on two replies: %v", steps)
	}
}

func TestRandomTakesEveryKindOfFault(t *testing.T) {
	faults := model.Faults{Crashes: 1, Restarts: 1, Drops: 1, Duplicates: 1, Suspicions: 1, Leaves: 1, Joins: 1}
	report := sampled(t, system.Of(watchful{}), explore.Faults(faults), explore.Properties("mutex"),
		explore.CountSteps())
	steps := []string{"crash", "restart", "drop HELLO", "duplicate HELLO", "false-alarm", "leave", "join"}
	for _, fault := range steps {
		if count := report.Coverage.Steps[fault]; count == 0 || count > 400 {
			t.Errorf("400 runs took %d %s steps", count, fault)
		}
	}
	if steps := report.Coverage.Steps; steps["timer later"] == 0 || steps["suspect"] == 0 {
		t.Errorf("got %v", steps)
	}
}

// watchful writes to everyone once its timer fires, and never enters.
type watchful struct{}

func (watchful) About() model.About { return model.About{Detector: true} }

func (watchful) Step(s int, e model.Event[string], out model.Effects[string]) int {
	switch e.Kind {
	case model.Request:
		out.Arm("later")
	case model.Timer:
		out.Broadcast("HELLO")
	}
	return s
}

func TestRandomKeepsRulesAndBounds(t *testing.T) {
	type rule = model.Rule[protocols.CentralState, protocols.Kind]
	shorterThan := func(limit int) func(model.View[protocols.CentralState, protocols.Kind]) bool {
		return func(v model.View[protocols.CentralState, protocols.Kind]) bool {
			return len(v.Vars(model.Helper(1)).Queue) < limit
		}
	}
	central, short := system.Of(protocols.Central{}), explore.Rules(rule{Name: "short", Always: shorterThan(3)})
	if got := sampled(t, central, explore.Nodes(9), short).Result("short"); got.Verdict != explore.Violated ||
		len(got.Trace.Steps) != 8 {
		t.Errorf("got %+v, want four requests and their deliveries", got)
	}
	bounded := sampled(t, central, explore.Nodes(9), short, explore.Rules(rule{Name: "bound", Within: shorterThan(3)}))
	for _, name := range []string{"short", "deadlock", "starvation"} {
		if got := bounded.Result(name).Verdict; got != explore.NotFound {
			t.Errorf("within the bound, %s is %s", name, got)
		}
	}
}

// sloppyServer has a mistake, which shows once two requests are queued.
type sloppyServer struct {
	protocols.Central
	mistake func(*protocols.CentralState)
}

func (p sloppyServer) Step(
	s protocols.CentralState, e model.Event[protocols.Kind], out model.Effects[protocols.Kind],
) protocols.CentralState {
	s = p.Central.Step(s, e, out)
	if len(s.Queue) == 2 {
		p.mistake(&s)
	}
	return s
}

func TestRandomDiagnosesMistakes(t *testing.T) {
	global := map[int]bool{} // written by two workers at once, it would end the process
	for want, mistake := range map[string]func(*protocols.CentralState){
		"panics: oops": func(*protocols.CentralState) { panic("oops") },
		"not deterministic": func(s *protocols.CentralState) {
			global[len(global)] = true
			if len(global)%2 == 0 {
				slices.Reverse(s.Queue)
			}
		},
		"never returns": func(*protocols.CentralState) { <-t.Context().Done() },
	} {
		if want == "never returns" && os.Getenv("DMXCHECK_LONG") != "1" {
			continue
		}
		_, err := trySampling(t.Context(), system.Of(sloppyServer{mistake: mistake}), explore.Nodes(8),
			explore.Workers(4))
		found, ok := errors.AsType[*explore.MistakeError](err)
		if !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		} else if len(found.Trace.Steps) != 6 {
			t.Errorf("%s: got %d steps, want three requests and their deliveries", want, len(found.Trace.Steps))
		}
	}
}

func TestInterruptedRandomSearchKeepsWhatItFound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := trySampling(
		ctx,
		system.Of(protocols.Central{}),
		explore.Runs(1e12),
		explore.OnProgress(func(p explore.Progress) {
			if p.Runs > 1000 && p.PlannedRuns == 1e12 {
				cancel()
			}
		}),
	)
	if err != nil {
		t.Fatal(err)
	}
	if mutex := report.Result("mutex"); mutex.Verdict != explore.Incomplete || mutex.Runs == 0 || mutex.Stopped == "" {
		t.Errorf("got %+v", mutex)
	}
	if fifo := report.Result("fifo"); fifo.Verdict != explore.Violated {
		t.Errorf("got %+v", fifo)
	}
	if early, err := explore.Check(ctx, protocols.Central{}, explore.Random()); err != nil ||
		early.Has(explore.NotFound) {
		t.Errorf("with no time at all: %+v, %v", early, err)
	}
}

func TestRandomOptionsAreChecked(t *testing.T) {
	random := explore.Random()
	for i, options := range [][]explore.Option{
		{explore.Seed(0)}, {explore.Runs(5)}, {explore.Shard(1, 2)}, {explore.Properties("linearizable")},
		{random, explore.Unreduced()}, {random, explore.MaxMemory(1 << 30)},
		{random, explore.Runs(0)}, {random, explore.Runs(math.MaxInt64)},
		{random, explore.Shard(0, 2)}, {random, explore.Shard(3, 2)}, {random, explore.Shard(3, 3), explore.Runs(2)},
	} {
		if _, err := explore.Check(t.Context(), protocols.Central{}, options...); err == nil {
			t.Errorf("case %d was accepted", i)
		}
	}
}
