package explore

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/model"
)

// The tests in this file are mistakes that published model checkers have made.

// stepFunc makes a protocol of a function.
type stepFunc[S any] func(s S, e model.Event[string], out model.Effects[string]) S

func (f stepFunc[S]) Step(s S, e model.Event[string], out model.Effects[string]) S {
	return f(s, e, out)
}

// everyWay checks one property by each of the searches, and wants the same verdict of all.
func everyWay[S, M any](
	t *testing.T,
	p model.Protocol[S, M],
	property string,
	want Verdict,
	options ...Option,
) (report *Report) {
	t.Helper()
	for _, way := range [][]Option{{noGlance}, {noGlance, Unreduced()}, {}} {
		var err error
		report, err = Check(t.Context(), p, slices.Concat([]Option{Rounds(1), Properties(property)}, options, way)...)
		if err != nil {
			t.Fatal(err)
		}
		if r := report.Results[0]; r.Verdict != want {
			t.Fatalf("%s is %s %s, want %s", property, r.Verdict, r.Stopped, want)
		}
	}
	return report
}

func TestIdentityCoversUnexportedFieldsAndOrder(t *testing.T) {
	type state struct{ heard []model.Node }
	// P3 lets both in only if it heard from P2 first, and then from P1.
	p := stepFunc[state](func(s state, e model.Event[string], out model.Effects[string]) state {
		switch {
		case e.Kind == model.Request:
			out.Send(3, "ASK")
		case e.Msg == "ASK":
			s.heard = append(s.heard, e.From)
			if len(s.heard) == 2 {
				out.Arm("decide")
			}
		case e.Kind == model.Timer && s.heard[0] == 2:
			out.Broadcast("GO")
		case e.Msg == "GO":
			out.Enter()
		}
		return s
	})
	everyWay(t, p, properties.Mutex, Violated, Requesters(1, 2))
}

func TestACrashedNodeIsNotAnIdleOne(t *testing.T) {
	idle := stepFunc[int](func(int, model.Event[string], model.Effects[string]) int { return 0 })
	report := everyWay(t, idle, properties.Mutex, Holds, Nodes(2), Requesters(1), Faults(model.Faults{Crashes: 1}))
	// P1 is idle or waiting while P2 is up or down; or P1 is down.
	if states := report.Results[0].States; states != 5 {
		t.Errorf("%d states, want 5", states)
	}
}

func TestEqualMessagesAreNotMerged(t *testing.T) {
	needsBoth := stepFunc[int](func(count int, e model.Event[string], out model.Effects[string]) int {
		switch {
		case e.Kind == model.Request:
			out.Broadcast("PING")
			out.Broadcast("PING")
		case e.Msg == "PING" && count == 1:
			out.Send(e.From, "GO")
		case e.Msg == "PING":
			count++
		case e.Msg == "GO":
			out.Enter()
		}
		return count
	})
	for _, network := range []model.Network{model.FIFO, model.Unordered, model.Causal} {
		everyWay(t, needsBoth, properties.Deadlock, Holds, Nodes(2), Requesters(1), Network(network))
	}
}

func TestAnIgnoredMessageDoesNotBlockItsChannel(t *testing.T) {
	p := stepFunc[int](func(_ int, e model.Event[string], out model.Effects[string]) int {
		if e.Kind == model.Request {
			out.Broadcast("NOISE")
			out.Broadcast("GO")
		} else if e.Msg == "GO" && out.Phase() == model.Waiting {
			out.Enter()
		}
		return 0
	})
	everyWay(t, p, properties.Mutex, Violated, Nodes(2), Network(model.FIFO))
}

// chatter plays ping-pong for ever after a request, and grants it or not.
func chatter(grant bool) stepFunc[int] {
	return func(_ int, e model.Event[string], out model.Effects[string]) int {
		switch {
		case e.Kind == model.Request:
			out.Broadcast("PING")
			if grant {
				out.Broadcast("ASK")
			}
		case e.Msg == "PING":
			out.Send(e.From, "PING")
		case e.Msg == "ASK":
			out.Send(e.From, "GO")
		case e.Msg == "GO":
			out.Enter()
		}
		return 0
	}
}

func TestStarvationIsJudgedOnFairCycles(t *testing.T) {
	for _, network := range []model.Network{model.FIFO, model.Unordered, model.Causal} {
		options := []Option{Nodes(2), Requesters(1), Network(network)}
		everyWay(t, chatter(false), properties.Deadlock, Holds, options...)
		trace := everyWay(t, chatter(false), properties.Starvation, Violated, options...).Results[0].Trace
		if len(trace.Steps) != 3 || trace.Cycle != 2 || !trace.Shortest {
			t.Errorf(
				"%v: %d steps with a cycle of %d, want the shortest: 3 and 2",
				network,
				len(trace.Steps),
				trace.Cycle,
			)
		}
		// Here the cycle is there too, but only by putting ASK or GO off for ever.
		everyWay(t, chatter(true), properties.Starvation, Holds, options...)
	}
}

// Taking a harmless delivery early would order the later sends of its receiver.
func TestACausalNetworkIsNotReduced(t *testing.T) {
	firstHeard := stepFunc[bool](func(granted bool, e model.Event[string], out model.Effects[string]) bool {
		switch {
		case e.Kind == model.Request:
			out.Broadcast("ASK")
		case e.Msg == "ASK" && out.Self() > 2 && !granted:
			out.Send(e.From, "GO")
			return true
		case e.Msg == "GO" && out.Phase() == model.Waiting:
			out.Enter()
		}
		return granted
	})
	options := []Option{Nodes(4), Requesters(1, 2), Network(model.Causal)}
	everyWay(t, firstHeard, properties.Mutex, Violated, options...)
	report, err := Check(
		t.Context(),
		firstHeard,
		append(options, noGlance, Rounds(1), Requesters(1), Properties(properties.Mutex))...)
	if err != nil || report.Results[0].Verdict != Holds || report.Results[0].Reduced {
		t.Errorf("got %+v, %v; want an unreduced proof", report, err)
	}
}

func TestABoundIsNoDeadlockAndNoProofOfAnything(t *testing.T) {
	nothingSent := model.Rule[int, string]{
		Name:   "silence",
		Within: func(v model.View[int, string]) bool { return len(v.InFlight(1)) == 0 },
	}
	report := everyWay(t, chatter(true), properties.Deadlock, Holds, Nodes(2), Requesters(1), Rules(nothingSent))
	if !slices.Equal(report.Bounds, []string{"silence"}) || len(report.Warnings) != 1 ||
		!strings.Contains(report.Warnings[0], "no node ever entered") {
		t.Errorf("bounds %q and warnings %q do not say how little was shown", report.Bounds, report.Warnings)
	}
}

func TestSharedMemoryDoesNotLeakBetweenStates(t *testing.T) {
	type state struct{ seen map[model.Node]int }
	p := stepFunc[state](func(s state, e model.Event[string], out model.Effects[string]) state {
		if s.seen == nil {
			s.seen = map[model.Node]int{}
		}
		if e.Kind == model.Request {
			out.Broadcast("HI")
			return s
		}
		s.seen[e.From]++
		if s.seen[e.From] > 1 {
			panic("a count leaked from another branch of the search")
		}
		return s
	})
	everyWay(t, p, properties.Mutex, Holds)
}

func TestResultsDoNotDependOnWorkers(t *testing.T) {
	for _, line := range []string{
		"-proto voting -n 4 -requesters 1,2,3",
		"-proto maekawa -n 4",
		"-proto lamport -n 3 -rounds 2",
		"-proto voting-rescind -n 3 -crashes 1",
		"-proto ricart-agrawala -n 3 -rounds inf",
	} {
		for _, way := range [][]Option{{noGlance}, {noGlance, Unreduced(), Properties("mutex", "deadlock")}} {
			want := run(t, line, append(way, Workers(1))...)
			if got := run(t, line, append(way, Workers(5))...); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: five workers give %+v, one gives %+v", line, got.Results, want.Results)
			}
		}
	}
}
