package tracing_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

// careless does all that a real lock can. Its server grants every request.
type careless struct {
	Hold    time.Duration `opt:"hold" default:"10s"`
	Permits int           `opt:"permits"`
}

type carelessState struct{ Tally struct{ Asked, Granted int } }

func (c careless) About() model.About {
	return model.About{
		Network: model.FIFO, Helpers: 1, HelperNames: []string{"server"},
		Timed: true, Cancellable: true, Permits: c.Permits, Shared: c.Permits == 0,
	}
}

func (careless) WaitsFor(carelessState, model.Node, int) string { return "has no OK" }

func (careless) Init(out model.Effects[string]) carelessState {
	if out.Self().IsHelper() {
		out.ArmFor("boot", time.Minute)
	}
	return carelessState{}
}

func (c careless) Step(s carelessState, e model.Event[string], out model.Effects[string]) carelessState {
	switch {
	case e.Kind == model.Request:
		out.Send(model.Helper(1), "ASK")
		out.Send(out.Self(), "COUNT")
		out.ArmFor("hold", c.Hold)
	case e.Msg == "COUNT":
		s.Tally.Asked++
	case e.Msg == "ASK":
		s.Tally.Granted++
		out.Send(e.From, "OK")
	case e.Msg == "OK" && out.Phase() == model.Waiting:
		out.Enter()
	case e.Timer == "hold" && out.Phase() == model.Waiting:
		out.GiveUp()
	case e.Timer == "hold":
		out.StepDown()
	case e.Kind == model.Exit, e.Kind == model.Cancel:
		out.Cancel("hold")
	}
	return s
}

var (
	realLock = system.Of(careless{})
	roughly  = model.Settings{
		Nodes: 3, Rounds: model.Rounds{2}, CrashWho: "P3",
		Faults: model.Faults{Crashes: 1, Partitions: 1, Cancels: 1},
		Timing: model.Timing{Delay: 20 * time.Second, Drift: 10 * model.Percent, Pause: time.Second},
	}
)

const everyRealStep = "P1 requests shared; P2 requests; P2 is cut off; S1 <- P1; 1.5s P1 <- S1; P1 enters;" +
	"P3 requests; P3 cancels; P3 crashes; P1's timer hold fires; P1 steps down; P2 times out at 12s; P2 gives up;" +
	"P2 heals; S1 <- P3; P1 requests exclusive; P2 requests shared; S1 <- P1; S1 <- P2; P2 <- S1; at 15s: P1 <- S1"

// The files in testdata/format2 stay as they were first written. These are the steps that they came from.
func TestFormatTwoReplays(t *testing.T) {
	for name, c := range map[string]struct {
		protocol system.Protocol
		steps    string
	}{
		"timed": {realLock, everyRealStep},
		"permits": {
			must(realLock.WithOption("permits", "2")),
			"P1 requests; P2 requests; P3 requests; S1 <- P1; S1 <- P2; S1 <- P3; P1 <- S1; P2 <- S1; P3 <- S1",
		},
	} {
		typed := violationOf(t, c.protocol, roughly, c.steps, "mutex")
		path := "../../counterexamples/testdata/format2/" + name + ".json"
		again := replayOf(t, must(counterexamples.Load(path)), realLock)
		if again.Stuck != nil || again.Retimed || !bytes.Equal(fileOf(again.Violations[0]), fileOf(typed)) {
			t.Errorf("%s replays as %s:\n%s", name, summary(again), textOf(again.Run))
		}
	}
}

func TestTheFirstGalleryReplays(t *testing.T) {
	paths := must(filepath.Glob("../../counterexamples/testdata/format1/gallery/*.json"))
	if len(paths) != 7 {
		t.Fatalf("found %d traces", len(paths))
	}
	protocols := map[string]system.Protocol{
		"central": central, "ring": ring, "lamport": lamport, "voting": voting, "maekawa": maekawa,
	}
	for _, path := range paths {
		saved := must(counterexamples.Load(path))
		if !bytes.Equal(fileOf(saved), must(os.ReadFile(path))) {
			t.Errorf("%s is written back as\n%s", path, fileOf(saved))
		}
		again := replayOf(t, saved, protocols[saved.Protocol])
		if again.Stuck != nil || !tracing.Repeats(again.Violations[0], saved) {
			t.Errorf("%s replays as %s:\n%s", path, summary(again), textOf(again.Run))
		}
	}
}

func TestARealLockInWords(t *testing.T) {
	text := textOf(violationOf(t, realLock, roughly, everyRealStep, "mutex"))
	for _, want := range []string{
		"# S1 is the server\n", "# at the start, S1 arms timer boot for 60s\n",
		"1  0s    P1 requests shared  # sends ASK to S1; sends itself COUNT; arms timer hold for 10s\n",
		"# tally.asked=1\n", "P2 is cut off       # loses P2's ASK to S1\n", "5  1.5s  P1 <- S1  OK        # enters\n",
		"9s    P1 timer hold       # steps down\n", "12s   P2 timer hold       # gives up\n", "P2 reconnects\n",
		"together, though P1 asked to be alone:", "P2  critical, shared  tally.asked=2  timers=[hold]\n",
		"armed for 10s in step 1, ran out in step 9, after 9s: a drift of 10% lets it be 1s early.\n",
		"after 12s: a drift of 10% and a pause of up to 1s can make it 2s late.\n",
		"P2's timer hold, armed for 10s in step 14, has 7s still to run.\n",
		"In step 3, P2 was cut off from the others until step 11, which lost P2's ASK to S1.\n",
		"In step 7, P3's application withdrew its request.\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestTimesAreChecked(t *testing.T) {
	const both = "P1 requests; S1 <- P1; P1 <- S1; P2 requests; S1 <- P2; "
	for steps, want := range map[string]string{
		both + "12s P2 <- S1":                            "mutex 6",
		"0s " + both + "12.000000001s P2 <- S1":          "P1's timer hold (10s), armed at 0s, must fire by 12s",
		"0s P1 requests; 8999ms P1 timer":                `line 2: step 2, "P1 timer", cannot happen: it is at 8.999s`,
		"P1 requests; 1s P1 timer":                       "the other steps put it at 9s or later",
		"2s P1 requests; 1s P2 requests":                 "an earlier step was at 2s",
		"0s P1 requests; 9s P1 timer; 21s S1 <- P1":      "ASK from P1 to S1, sent at 0s, must arrive by 20s",
		"P1 requests; S1 timer boot; P1 timer; S1 <- P1": "",
		"P1 requests; P1 gives up":                       "has not happened",
		"S1 timer hold":                                  "S1 has no such timer running",
		"P1 requests; P1 timer; P1 steps down":           "has not happened",
	} {
		got := summary(outcomeOf(t, realLock, roughly, steps, "mutex"))
		if !strings.Contains(got, want) || want == "" && got != "" || want != "mutex 6" &&
			strings.Contains(got, "mutex") {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
	got := summary(outcomeOf(t, ring, model.Settings{Nodes: 2}, "3s P1 requests"))
	if !strings.Contains(got, "the protocol's timers have no durations") {
		t.Errorf("got %q", got)
	}
}

func TestSavedTimesAreCheckedUnlessDurationsChange(t *testing.T) {
	saved := violationOf(t, realLock, roughly, everyRealStep, "mutex")
	saved.Options = map[string]string{"hold": "5s"}
	if again := replayOf(t, saved, realLock); !again.Retimed || summary(again) != "mutex 18" {
		t.Errorf("with another duration: %s", summary(again))
	}
	saved.Options = nil
	saved.Steps[8].At = saved.Steps[7].At
	if again := replayOf(t, saved, realLock); len(again.Violations) > 0 || len(again.Run.Steps) != 8 ||
		!strings.Contains(summary(again), "cannot fire before 9s") {
		t.Errorf("with a wrong time: %s", summary(again))
	}
}

// Whatever a real lock does can be saved, pasted and shrunk, and keeps times that pass their check.
func TestRealRunsGoThroughEveryForm(t *testing.T) {
	sys, mutex := must(system.New(realLock, roughly)), must(properties.Select(realLock, "mutex"))
	shrunk := 0
	rapid.Check(t, func(rt *rapid.T) {
		var steps []system.Step
		w := sys.Start()
		for len(steps) < 40 && len(w.Steps(false)) > 0 && !w.Crowded() {
			choices := w.Steps(false)
			calm := slices.DeleteFunc(w.Steps(false), endsAHold)
			if len(calm) > 0 && rapid.IntRange(0, 3).Draw(rt, "calm") > 0 {
				choices = calm
			}
			steps = append(steps, rapid.SampledFrom(choices).Draw(rt, "step"))
			must(w.Do(steps[len(steps)-1]))
		}
		trace := must(tracing.Transcribe(sys, steps))
		pasted := must(tracing.ParseScript([]byte(strings.Join(trace.StepLines(), "\n"))))
		for _, s := range []tracing.Script{pasted, tracing.ScriptOf(must(counterexamples.Parse(fileOf(trace))))} {
			again := must(s.Replay(t.Context(), sys, mutex))
			if again.Stuck != nil || textOf(again.Run) != textOf(trace) {
				rt.Fatalf("%v:\n%s", again.Stuck, textOf(trace))
			}
		}
		if !w.Crowded() {
			return
		}
		shrunk++
		short := must(tracing.Record(sys, mutex[0],
			tracing.Shrink(t.Context(), sys, mutex[0], tracing.Run{Steps: steps})))
		if len(short.Steps) != 6 || replayOf(t, short, realLock).Stuck != nil {
			rt.Fatalf("shrunk to\n%s", textOf(short))
		}
	})
	if shrunk == 0 {
		t.Error("no run violated mutex")
	}
}

func endsAHold(step system.Step) bool { return step.Kind == model.Exit || step.Kind == model.Timer }
