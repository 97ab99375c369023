package exploretest_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/examples/fieldbugs"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// rapidTranscript also takes down what rapid reports.
type rapidTranscript struct{ *transcript }

func (tr rapidTranscript) Logf(format string, args ...any)   { tr.Log(fmt.Sprintf(format, args...)) }
func (tr rapidTranscript) Errorf(format string, args ...any) { tr.Error(fmt.Sprintf(format, args...)) }
func (tr rapidTranscript) Failed() bool                      { return strings.Contains(tr.String(), "FAIL") }
func (tr rapidTranscript) Output() io.Writer                 { return tr.transcript }
func (rapidTranscript) FailNow()                             { runtime.Goexit() }

func setFlag(t *testing.T, name, value string) {
	before := flag.Lookup(name).Value.String()
	if err := flag.Set(name, value); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = flag.Set(name, before) })
}

func TestRapid(t *testing.T) {
	setFlag(t, "rapid.seed", "1")
	setFlag(t, "rapid.checks", "30")
	setFlag(t, "rapid.nofailfile", "true")
	few := explore.Runs(20)
	mutex := explore.Properties("mutex")
	for name, c := range map[string]struct {
		test func(testing.TB)
		want []string
	}{
		"a sound lock": {
			func(t testing.TB) { exploretest.Rapid(t, protocols.RicartAgrawala{}) },
			[]string{"OK, passed 30 tests"},
		},
		"options that fit one N": {
			func(t testing.TB) {
				exploretest.Rapid(
					t,
					protocols.Maekawa{Sets: protocols.VotingSets{model.SetOf(1), model.SetOf(1), model.SetOf(1)}},
					explore.Nodes(3), mutex,
				)
			},
			[]string{"OK, passed 30 tests"},
		},
		"the smallest case": {
			func(t testing.TB) {
				exploretest.Rapid(t, protocols.Voting{}, explore.Nodes(9), explore.Properties("deadlock"), few)
			},
			[]string{
				"FAIL", "deadlock violated in 4 steps", "N=2", "-rapid.seed=",
				"explore.Settings(model.Settings{Nodes:2,",
			},
		},
		"the fewest faults": {
			func(t testing.TB) {
				exploretest.Rapid(
					t, protocols.Ring{}, mutex, few,
					explore.Faults(model.Faults{Crashes: 2, Restarts: 1, Drops: 2, Duplicates: 3}),
				)
			},
			[]string{"FAIL", "mutex violated", "network, up to 1 duplicate\n"},
		},
		"porcupine": {
			func(t testing.TB) {
				exploretest.Rapid(
					t, fieldbugs.Lamport{Flaw: fieldbugs.ReleaseAsReply}, explore.Properties("linearizable"),
					explore.Nodes(2), few,
				)
			},
			[]string{"FAIL", "linearizable violated", "acquired the lock while"},
		},
		"a cycle": {
			func(t testing.TB) {
				exploretest.Rapid(
					t, protocols.Central{Queue: "lowest"}, explore.Nodes(3), explore.Rounds(model.Unbounded),
					explore.Properties("starvation"), few,
				)
			},
			[]string{"FAIL", "repeat for ever"},
		},
		"a mistake": {
			func(t testing.TB) { exploretest.Rapid(t, shut{panics: true}) }, []string{"FAIL", "panics: go away"},
		},
		"nobody enters": {func(t testing.TB) { exploretest.Rapid(t, shut{}, mutex) }, []string{"FAIL", "vacuous"}},
		"a seed": {
			func(t testing.TB) { exploretest.Rapid(t, shut{}, explore.Seed(1)) }, []string{"FAIL", "use -rapid.seed"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := transcriptOf(t, func(t testing.TB) { c.test(rapidTranscript{t.(*transcript)}) })
			for _, want := range c.want {
				if !strings.Contains(got, want) || strings.Contains(got, "FAIL") != (c.want[0] == "FAIL") {
					t.Fatalf("want %q in\n%s", want, got)
				}
			}
		})
	}
}

func TestRapidFailsOnAViolationThatNoCaseRepeats(t *testing.T) {
	setFlag(t, "rapid.seed", "1")
	setFlag(t, "rapid.checks", "1")
	small := explore.Rules(model.Rule[struct{}, protocols.Kind]{
		Name: "small", Always: func(v model.View[struct{}, protocols.Kind]) bool { return v.Nodes().Len() < 40 },
	})
	got := transcriptOf(t, func(t testing.TB) {
		exploretest.Rapid(
			rapidTranscript{t.(*transcript)},
			protocols.Ring{},
			small,
			explore.Nodes(40),
			explore.Properties("small"),
			explore.Runs(1),
		)
	})
	if !strings.Contains(got, "OK, passed 1 tests") || !strings.Contains(got, "FAIL small violated") {
		t.Errorf("got\n%s", got)
	}
}

// FuzzShut must fail, so it runs only in a process of its own.
func FuzzShut(f *testing.F) {
	if os.Getenv("DMXCHECK_FUZZ_SHUT") == "" {
		f.Skip("TestFuzzFailsIfNobodyEnters runs it")
	}
	exploretest.Fuzz(f, shut{}, explore.Properties("mutex"), explore.Runs(5))
}

func TestFuzzFailsIfNobodyEnters(t *testing.T) {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^FuzzShut$")
	command.Env = append(os.Environ(), "DMXCHECK_FUZZ_SHUT=1")
	if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), "vacuous") {
		t.Errorf("got the error %v and\n%s", err, output)
	}
}

func FuzzLamport(f *testing.F) { exploretest.Fuzz(f, protocols.Lamport{}) }

func TestRapidDrawsTheFaultsOfRealLocks(t *testing.T) {
	exploretest.Rapid(t, protocols.TimedLease{}, explore.Runs(5), explore.Properties("mutex", "linearizable"),
		explore.Timing(model.Timing{Delay: time.Second, Drift: model.Percent}),
		explore.Faults(model.Faults{Partitions: 1, Crashes: 1}), explore.CrashWho(model.Only(3)))
}
