package cli_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dmxcheck/dmxcheck/cli"
	"github.com/dmxcheck/dmxcheck/examples/rwlock"
	"github.com/dmxcheck/dmxcheck/examples/semaphore"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/model/system"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// A flawedLock goes wrong in the way that its name says.
type flawedLock struct {
	Name    string
	Permits int
}

func (p flawedLock) About() model.About { return model.About{Name: p.Name, Permits: p.Permits} }

func (p flawedLock) Step(s int, e model.Event[int], out model.Effects[int]) int {
	switch {
	case p.Name == "panics" && e.Kind == model.Request:
		panic("oops")
	case p.Name == "dithers":
		out.Arm("again")
	case e.Kind == model.Request:
		out.Enter()
	}
	return s
}

var runnable = cli.App{Protocols: []system.Protocol{
	system.Of(protocols.RicartAgrawala{}), system.Of(protocols.Central{}), system.Of(protocols.Voting{}),
	system.Of(protocols.FTRing{}), system.Of(protocols.TimedLease{}), system.Of(protocols.Lease{}),
	system.Of(semaphore.Semaphore{}), system.Of(rwlock.RWLock{}),
	system.Of(flawedLock{Name: "<barges>"}), system.Of(flawedLock{Name: "two-permits", Permits: 2}),
	system.Of(flawedLock{Name: "panics"}), system.Of(flawedLock{Name: "dithers"}),
}}

// inFakeTime runs a test in an empty folder, under a clock that moves only when all
// goroutines wait. So the times are exact, however busy the machine is.
func inFakeTime(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(time.Hour) // for the last messages
		test(t)
	})
}

// expectRun returns both streams of a command line, with single spaces between the words.
func expectRun(t *testing.T, line string, status int, phrases ...string) string {
	t.Helper()
	var output strings.Builder
	got := runnable.Run(t.Context(), strings.Fields(line), strings.NewReader(""), &output, &output)
	words := strings.Join(strings.Fields(output.String()), " ")
	if got != status {
		t.Errorf("%s: exit %d, want %d; it printed\n%s", line, got, status, &output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(words, phrase) {
			t.Errorf("%s: %q is missing from\n%s", line, phrase, &output)
		}
	}
	return words
}

// Alone, a node waits for a round trip. Under contention a hand-over takes one message.
func TestRunMeasuresTimeAndMessages(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		const line = "run -n 3 -concurrent 3,1 -rounds 10 -latency 10ms -proto ricart-agrawala"
		expectRun(t, line, 0, "N=3, in memory, 10 rounds, latency 10ms", "1 10 200 20 50 4 ok 3 30 310 30 96.8 4 ok")
		expectRun(t, line+",central", 0, "messages an entry requesters 1 3 ricart-agrawala 4 4 central 3 3")
		expectRun(t, line+" -format csv", 0, "ricart-agrawala,1,ok,10,0.200000000,50.000,0.020000000,40,4.000,0")
		var report struct{ Runs []struct{ Seconds float64 } }
		err := json.Unmarshal([]byte(expectRun(t, line+" -json", 0)), &report)
		if err != nil || report.Runs[1].Seconds != 0.31 {
			t.Errorf("the JSON gives %+v, with the error %v", report, err)
		}
		// Without -rounds, a run ends after about a second.
		expectRun(t, "run -n 2 -concurrent 1 -latency 200ms -proto central", 0, "1,000 rounds or 1s", "1 3 1,200")
	})
}

func TestRunPlotsWhatWentWell(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		expectRun(t, "run -n 2 -rounds 3 -hold 1ms -proto central,<barges> -o times.svg", 1, "Wrote times.svg")
		image, err := os.ReadFile("times.svg")
		decoder := xml.NewDecoder(strings.NewReader(string(image)))
		for err == nil {
			_, err = decoder.Token()
		}
		const charts, goodRuns = 3, 3
		if !errors.Is(err, io.EOF) || strings.Count(string(image), "<circle") != charts*goodRuns {
			t.Errorf("%v in\n%s", err, image)
		}
	})
}

func TestRunSavesTheTraceOfWhatGoesWrong(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		expectRun(t, "run -proto voting -n 3 -latency 1ms -concurrent 1,3 -rounds 5 -log run.log", 1,
			"With 3 requesters, voting ended in a deadlock", "Saved as dmxcheck-traces/voting-n3-deadlock.json")
		expectRun(t, "replay dmxcheck-traces/voting-n3-deadlock.json", 1, "deadlock violated in 9 steps")
		expectRun(t, "replay-log run.log", 1, "violates deadlock at step 9")

		expectRun(t, "run -proto <barges> -n 2 -rounds 3 -hold 1ms", 1, "had an overlap", "violates mutex")
		expectRun(t, "run -proto two-permits -n 2 -rounds 3 -hold 1ms", 0)
		expectRun(t, "run -proto two-permits -n 3 -rounds 3 -hold 1ms", 1, "3 requesters, two-permits had an overlap")
		expectRun(t, "run -proto panics -n 2", 1, "P1, handling its request, panics: oops", "-mistake.json")
		expectRun(t, "run -proto dithers -n 2", 3, "no node entered for 30s", "P1 has a timer, again,", "Saved as")
		expectRun(t, "run -proto central -n 2 -hold 1s -rounds 9 -timeout 3s", 3, "was stopped before its end")
	})
}

func TestRunSaysThatATimerWasNeverArmed(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		expectRun(t, "run -proto dithers -n 1 -timer agaim=2s", 3, "-timer agaim had no effect", `mean "again"?`)
		expectRun(t, "run -proto central -n 1 -rounds 1 -timer retry=2s", 0, "-timer retry had no effect")
		// It is a helper that arms this one, in a run that is over within one poll.
		words := expectRun(t, "run -proto lease -n 1 -rounds 1 -latency 1ms -timer expiry=1m", 0)
		if strings.Contains(words, "no effect") {
			t.Errorf("a timer that was armed got a warning: %s", words)
		}
	})
}

func TestRunBlamesNoHolderThatSteppedDown(t *testing.T) {
	inFakeTime(t, func(t *testing.T) {
		expectRun(t, "run -proto timed-lease -opt hold=20ms -n 2 -rounds 2 -hold 1s", 0, "1 2 40 ")
	})
}

func TestRunRefusesBadUsage(t *testing.T) {
	t.Chdir(t.TempDir())
	for flags, want := range map[string]string{
		"-concurrent 4":               "needs more nodes than -n 3",
		"-concurrent 0":               "not a number of requesters",
		"-proto central":              "names central twice",
		"-proto voting -log a":        "no effect on several protocols",
		"-transport tcp -latency 1ms": "no effect with -transport tcp",
		"-transport tcp":              "its main must be cli.Main",
		"-hold -1s":                   "not a length of time",
		"-timer retry":                "not a name and a length of time",
		"-o times.png":                "give -format",
		"-o nowhere/times.csv":        "nowhere",
		"-o a.txt -log a.txt":         "the same file",
		"-json -format csv":           "no effect with -json",
		"-crashes 1":                  "unknown flag",
	} {
		expectRun(t, "run -proto central "+flags, 2, want)
	}
}
