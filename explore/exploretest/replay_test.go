package exploretest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// transcript is a test whose failures are only written down.
type transcript struct {
	testing.TB
	strings.Builder
}

func (tr *transcript) Log(args ...any)   { fmt.Fprint(tr, "LOG ", fmt.Sprint(args...)) }
func (tr *transcript) Error(args ...any) { fmt.Fprint(tr, "FAIL ", fmt.Sprint(args...)) }

func (tr *transcript) Fatal(args ...any) {
	tr.Error(args...)
	runtime.Goexit()
}

func transcriptOf(t *testing.T, test func(testing.TB)) string {
	tr, done := &transcript{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(tr)
	}()
	<-done
	return tr.String()
}

func TestReplay(t *testing.T) {
	const (
		saved = "../../counterexamples/testdata/format1/"
		tie   = "P1 requests\nP2 requests\nP1 <- P2\nP2 <- P1"
	)
	two := explore.Nodes(2)
	shy := explore.Rules(model.Rule[protocols.VotingState, protocols.Message]{
		Name: "shy",
		Always: func(v model.View[protocols.VotingState, protocols.Message]) bool {
			return v.Phase(1) != model.Critical
		},
	})
	for name, c := range map[string]struct {
		test func(testing.TB)
		want string
	}{
		"a bug": {
			func(t testing.TB) { exploretest.Replay(t, protocols.Voting{}, tie, two) },
			"FAIL deadlock violated in 4 steps",
		},
		"its fix": {
			func(t testing.TB) { exploretest.Replay(t, protocols.Voting{Rescind: true}, tie, two) }, "",
		},
		"another property": {
			func(t testing.TB) { exploretest.Replay(t, protocols.Voting{}, tie, two, explore.Properties("mutex")) }, "",
		},
		"too few nodes": {
			func(t testing.TB) { exploretest.Replay(t, protocols.Voting{}, "P4 requests") },
			`FAIL line 1: step 1, "P4 requests", cannot happen`,
		},
		"no steps": {
			func(t testing.TB) { exploretest.Replay(t, protocols.Voting{}, "voting.json") },
			`FAIL line 1: "voting.json" is not a step`,
		},
		"a saved bug": {
			func(t testing.TB) { exploretest.ReplayFile(t, protocols.Voting{}, saved+"deadlock.json") },
			"FAIL deadlock violated",
		},
		"a saved bug's fix": {
			func(t testing.TB) { exploretest.ReplayFile(t, protocols.Voting{Rescind: true}, saved+"deadlock.json") },
			"",
		},
		"an added rule": {
			func(t testing.TB) {
				exploretest.ReplayFile(t, protocols.Voting{Rescind: true}, saved+"deadlock.json", shy)
			}, "FAIL shy violated",
		},
		"an expression": {
			func(t testing.TB) { exploretest.ReplayFile(t, protocols.Ring{}, saved+"find.json") },
			"FAIL found in 2 steps",
		},
		"saved options": {
			func(t testing.TB) { exploretest.ReplayFile(t, protocols.Central{}, saved+"lasso.json") },
			"FAIL starvation violated",
		},
		"no such file": {
			func(t testing.TB) { exploretest.ReplayFile(t, protocols.Ring{}, "nowhere.json") },
			"FAIL open nowhere.json",
		},
		"a step gone": {
			func(t testing.TB) { exploretest.Replay(t, protocols.Ring{}, "P1 requests\nP1 <- P2 REPLY", two) },
			"LOG the run departs from the given steps: line 2",
		},
	} {
		got := transcriptOf(t, c.test)
		if !strings.HasPrefix(got, c.want) || strings.Contains(got, "FAIL") != strings.Contains(c.want, "FAIL") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
