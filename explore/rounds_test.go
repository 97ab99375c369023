package explore

import (
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// byDefault checks a line of flags with the rounds left to the search.
func byDefault(t *testing.T, line string, options ...Option) *Report {
	t.Helper()
	return run(t, line, append(options, Rounds())...)
}

func TestASmallSystemIsProvedForAnyNumberOfRequests(t *testing.T) {
	report := byDefault(t, "-proto ricart-agrawala -n 2")
	for _, r := range report.Results {
		if r.Verdict != Holds || r.Rounds[0] != model.Unbounded || r.Method == "" {
			t.Errorf("got %+v", r)
		}
	}
}

func TestStarvationByAStreamOfRequestsIsFoundByDefault(t *testing.T) {
	for _, nodes := range []string{"3", "5"} {
		r := byDefault(t, "-proto central -opt queue=lowest -n "+nodes, Properties("starvation")).Results[0]
		if r.Verdict != Violated || r.Trace.Cycle == 0 || r.Rounds[0] != model.Unbounded {
			t.Errorf("N=%s: got %+v, want a lasso", nodes, r)
		}
	}
}

func TestAViolationIsStatedForTheRoundsThatItNeeds(t *testing.T) {
	voters := protocols.Voting{Election: protocols.Election{Release: "voters"}}
	report, err := Check(t.Context(), voters, Requesters(1, 2), Properties("fifo", "voting-quiz"))
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range report.Results {
		if r.Verdict != Violated || r.Rounds[0] != i+1 || r.Trace.Settings.Rounds[0] != i+1 || !r.Trace.Shortest {
			t.Errorf("got %+v, want the shortest violation in %d rounds", r, i+1)
		}
	}
}

func TestEachPropertyFaresAsIfItWereAlone(t *testing.T) {
	for _, line := range []string{
		"-proto fair-ring -n 4", "-proto maekawa -n 3 -requesters 1,2", "-proto ring -drops 1",
	} {
		for _, together := range byDefault(t, line).Results {
			alone := byDefault(t, line, Properties(together.Property)).Results[0]
			if !reflect.DeepEqual(together, alone) {
				t.Errorf("%s: together %+v, but alone %+v", line, together, alone)
			}
		}
	}
}

func TestAMemoryLimitBeyondTheFirstRoundIsReported(t *testing.T) {
	debug.FreeOSMemory()
	report := byDefault(
		t,
		"-proto voting -n 3",
		Properties("mutex"),
		Unreduced(),
		MaxMemory(limits.ProcessMemory()+8<<20),
	)
	if r := report.Results[0]; r.Verdict != Holds || !r.OutOfMemory || !report.StoppedEarly() {
		t.Errorf("got %+v, want one round proved and the limit named", r)
	}
}

func TestStatesWithoutEndAreToldFromTooManyStates(t *testing.T) {
	for line, endless := range map[string]bool{
		"-proto voting-rescind -n 3": true, "-proto ricart-agrawala -n 5": false,
	} {
		debug.FreeOSMemory()
		limit := MaxMemory(limits.ProcessMemory() + 16<<20)
		r := run(t, line+" -rounds inf", Properties("mutex"), Unreduced(), limit).Results[0]
		if r.Verdict != Incomplete || r.Endless != endless {
			t.Errorf("%s: got %+v", line, r)
		}
	}
}

func TestNoRequestersAreNotAllOfThem(t *testing.T) {
	_, err := Check(t.Context(), protocols.Ring{}, Requesters())
	if err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("got %v", err)
	}
}

func TestPairsProveWhatNoSearchCould(t *testing.T) {
	for _, rounds := range []Option{Rounds(), Rounds(2)} {
		report := run(t, "-proto ricart-agrawala -n 6", rounds)
		for _, r := range report.Results {
			if r.Verdict != Holds || r.Method != Pairs || r.Rounds[0] != model.Unbounded || r.Views == 0 {
				t.Errorf("got %+v", r)
			}
		}
		if !report.Entered {
			t.Error("the proof is taken for an empty one")
		}
	}
}

func TestPairsAreNotKeptWaitingByASearchWithoutEnd(t *testing.T) {
	r := run(
		t, "-proto voting -n 3 -rounds inf", Properties("mutex"), MaxMemory(limits.ProcessMemory()+128<<20),
	).Results[0]
	if r.Verdict != Holds || r.Method != Pairs {
		t.Errorf("got %+v", r)
	}
}

func TestPairsLeaveViolationsToTheSearch(t *testing.T) {
	report := run(t, "-proto voting -n 3 -rounds 2", shortcutsFirst)
	mutex, deadlock := report.Result("mutex"), report.Result("deadlock")
	if mutex.Method != Pairs || mutex.Rounds[0] != 2 || len(deadlock.Trace.Steps) != 9 || !deadlock.Trace.Shortest {
		t.Errorf("got %+v and %+v", mutex, deadlock)
	}
}

func TestAnUnreducedCheckVisitsEveryState(t *testing.T) {
	if r := run(t, "-proto ricart-agrawala -n 3", shortcutsFirst, Unreduced()).Results[0]; r.Method != EveryState ||
		r.States != 4522 {
		t.Errorf("got %+v", r)
	}
}
