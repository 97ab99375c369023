package exploretest_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// shut is a lock that admits nobody, or panics when it is asked to.
type shut struct{ panics bool }

func (p shut) Step(s bool, _ model.Event[bool], _ model.Effects[bool]) bool {
	if p.panics {
		panic("go away")
	}
	return s
}

// overdue is a test whose time is up.
type overdue struct{ testing.TB }

func (overdue) Deadline() (time.Time, bool) { return time.Now(), true }

func TestProveStressAndRefute(t *testing.T) {
	var (
		sound      protocols.RicartAgrawala
		two, once  = explore.Nodes(2), explore.Rounds(1)
		mutex, few = explore.Properties("mutex"), explore.Runs(50)
	)
	calm := explore.Rules(model.Rule[protocols.RicartAgrawalaState, protocols.Message]{
		Name: "calm", Says: "P2 stays idle",
		Within: func(v model.View[protocols.RicartAgrawalaState, protocols.Message]) bool {
			return v.Phase(2) == model.Idle
		},
	})
	for name, c := range map[string]struct {
		test     func(testing.TB)
		failures int
		want     []string
	}{
		"a proof": {
			func(t testing.TB) { exploretest.Prove(t, sound, once) },
			0,
			[]string{
				"ricart-agrawala, N=3, 1 round, unordered network, no faults", "holds    1       4,522", "Not tried",
			},
		},
		"a bound": {
			func(t testing.TB) { exploretest.Prove(t, sound, two, calm) }, 0,
			[]string{"only states in which P2 stays idle", "any number of requests"},
		},
		"a deadlock, shown once": {
			func(t testing.TB) {
				exploretest.Prove(t, protocols.Voting{}, two, explore.Properties("deadlock", "starvation"))
			},
			1,
			[]string{
				"deadlock violated in 4 steps", "P1 requests",
				"go test -run '^TestProveStressAndRefute$/^a_deadlock,_shown_once$'", "starvation  violated",
			},
		},
		"nobody enters": {func(t testing.TB) { exploretest.Prove(t, shut{}, mutex) }, 1, []string{"vacuous"}},
		"a mistake": {
			func(t testing.TB) { exploretest.Prove(t, shut{panics: true}) }, 1,
			[]string{"P1 requests", "panics: go away (prove_test.go:"},
		},
		"bad options": {
			func(t testing.TB) { exploretest.Prove(t, sound, explore.Nodes(0)) }, 1, []string{"N must be"},
		},
		"a random proof": {
			func(t testing.TB) { exploretest.Prove(t, sound, explore.Random(), few) }, 1, []string{"proves nothing"},
		},
		"no time": {
			func(t testing.TB) { exploretest.Prove(overdue{t}, sound, explore.Nodes(6)) }, 1,
			[]string{"did not finish", "time limit"},
		},
		"random runs": {
			func(t testing.TB) { exploretest.Stress(t, sound, few) }, 0,
			[]string{"seed 1, 50 runs", "not-found  3       50"},
		},
		"a random bug": {
			func(t testing.TB) { exploretest.Stress(t, protocols.Central{}, few) }, 1,
			[]string{"fifo violated", "explore.Rounds(3)"},
		},
		"vacuous runs": {func(t testing.TB) { exploretest.Stress(t, shut{}, mutex, few) }, 1, []string{"vacuous"}},
		"a refutation": {
			func(t testing.TB) { exploretest.Refute(t, protocols.Voting{}, "deadlock", two) }, 0,
			[]string{"deadlock violated in 4 steps"},
		},
		"no violation": {
			func(t testing.TB) { exploretest.Refute(t, protocols.Voting{}, "mutex", two, once) }, 1,
			[]string{"expected a violation of mutex", "mutex     holds"},
		},
		"a mere mistake": {
			func(t testing.TB) { exploretest.Refute(t, shut{panics: true}, "deadlock") }, 1, []string{"panics"},
		},
		"a misspelt name": {func(t testing.TB) { exploretest.Refute(t, sound, "mutx") }, 1, []string{"mutex"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := transcriptOf(t, c.test)
			if n := strings.Count(got, "FAIL"); n != c.failures {
				t.Errorf("%d failures, want %d:\n%s", n, c.failures, got)
			}
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("no %q in:\n%s", want, got)
				}
			}
		})
	}
}

func TestAFailureCanBeReplayedAsItSays(t *testing.T) {
	bug, options := protocols.Voting{}, []explore.Option{explore.Nodes(2), explore.Properties("deadlock")}
	printed := transcriptOf(t, func(t testing.TB) { exploretest.Prove(t, bug, options...) })
	steps := strings.Split(printed, "\n\n")[1]
	files, _ := filepath.Glob(filepath.Join(t.ArtifactDir(), "*.json"))
	if len(files) != 1 {
		t.Fatalf("saved %v, want one trace", files)
	}
	for _, replay := range []func(testing.TB){
		func(t testing.TB) { exploretest.Replay(t, bug, steps, options...) },
		func(t testing.TB) { exploretest.ReplayFile(t, bug, files[0]) },
	} {
		if got := transcriptOf(t, replay); !strings.HasPrefix(got, "FAIL deadlock violated in 4 steps") {
			t.Error(got)
		}
	}
}
