package gotest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/cli/internal/gotest"
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func violation(t *testing.T, p system.Protocol, settings model.Settings, steps string) *counterexamples.Trace {
	script := must(tracing.ParseScript([]byte(strings.ReplaceAll(steps, ";", "\n"))))
	return must(script.Replay(t.Context(), must(system.New(p, settings)), must(properties.Select(p)))).Violations[0]
}

func source(trace *counterexamples.Trace, p *system.Protocol) string {
	var text strings.Builder
	return must(&text, gotest.Write(&text, trace, p)).String()
}

const tie = "P1 requests; P2 requests; P1 <- P2; P2 <- P1"

func TestReadableTest(t *testing.T) {
	p := system.Of(protocols.Voting{Election: protocols.Election{Release: "voters"}})
	want := strings.ReplaceAll(`package protocols_test

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/explore/exploretest"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// This fails for as long as the protocol goes wrong on these steps.
// They came from: voting release=voters, N=2, 1 round, fifo network, no faults
// They showed: deadlock violated in 4 steps
func TestReplayVotingN2Deadlock(t *testing.T) {
	exploretest.Replay(t, protocols.Voting{Election: protocols.Election{Release: "voters"}}, '
		  1  P1 requests             # sends REQUEST ts=1 to P2; sends itself REQUEST ts=1 and VOTE ts=1
		                             # ts=1; votes={P1}; votedFor=(1,P1)
		  2  P2 requests             # sends REQUEST ts=1 to P1; sends itself REQUEST ts=1 and VOTE ts=1
		                             # ts=1; votes={P2}; votedFor=(1,P2)
		  3  P1 <- P2  REQUEST ts=1  # queue=[(1,P2)]
		  4  P2 <- P1  REQUEST ts=1  # queue=[(1,P1)]
	', explore.Nodes(2), explore.Properties("deadlock", "mutex", "starvation"))
}
`, "'", "`")
	if got := source(violation(t, p, model.Settings{Nodes: 2}, tie), &p); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTheTestsCompileAndTellBugFromFix(t *testing.T) {
	const nasty = "`+panic(0)+`\"\n*/ \r\x00\ufeff\u202e\x7f"
	voting, central := system.Of(protocols.Voting{}), system.Of(protocols.Central{})
	rescinding := system.Of(protocols.Voting{Rescind: true})
	maekawa := must(system.Of(protocols.Maekawa{}).WithOption("sets", "1/2"))
	deadlock := func(name string) *counterexamples.Trace {
		trace := violation(t, voting, model.Settings{Nodes: 2}, tie)
		trace.Protocol = name
		return trace
	}
	hostile, unknown := deadlock("hostile"+nasty), deadlock("their-lock")
	hostile.Steps[0].Sends[0].Text += nasty
	unknown.Says = nasty
	lasso := must(counterexamples.Load("../../../counterexamples/testdata/format1/lasso.json"))
	faulty := violation(t, central, model.Settings{
		Nodes: 3, Requesters: []model.Node{3, 1}, Rounds: model.Rounds{2, model.Unbounded}, Network: model.Causal,
		Faults: model.Faults{
			Drops: 1,
		},
	}, "P3 requests; S1 <- P3 lost")

	lease := must(system.Of(protocols.TimedLease{}).WithOption("hold", "9.5s"))
	timing := model.Timing{Delay: time.Minute, Drift: 50 * model.PPM, Pause: 6 * time.Second}
	late := violation(t, lease, model.Settings{Nodes: 2, Timing: timing, Faults: model.Faults{Partitions: 1}},
		"P1 requests; S1 <- P1; 1s P1 <- S1; P1 is cut off; S1 timer; P2 requests; S1 <- P2; P2 <- S1")
	mended := strings.NewReplacer("9500", "8500", "TimedLeaseN2", "Mended").Replace(source(late, &lease))

	overlay, scratch := map[string]string{}, t.TempDir()
	folder := must(filepath.Abs("generated"))
	for i, text := range []string{
		source(deadlock("bug"), &voting), source(deadlock("fix"), &rescinding), source(hostile, &voting),
		source(lasso, &central), source(faulty, &central),
		source(violation(t, maekawa, model.Settings{Nodes: 2}, "P1 requests; P2 requests"), &maekawa),
		source(late, &lease), mended,
		strings.Replace(source(unknown, nil), "package main", "package protocols_test", 1),
		"package protocols_test\nimport \"github.com/dmxcheck/dmxcheck/protocols\"\ntype TheirLock = protocols.Voting",
	} {
		name := fmt.Sprint("t", i, "_test.go")
		overlay[filepath.Join(folder, name)] = must(filepath.Join(scratch, name),
			os.WriteFile(filepath.Join(scratch, name), []byte(text), 0o666))
	}
	config, binary := filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "test.exe")
	must(config, os.WriteFile(config, must(json.Marshal(map[string]any{"Replace": overlay})), 0o666))
	if output, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", config, "-o", binary,
		"./generated").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, _ := exec.Command(binary, "-test.v").CombinedOutput()
	for _, want := range []string{
		"FAIL: TestReplayBugN2Deadlock", "PASS: TestReplayFixN2Deadlock", "FAIL: TestReplayHostile",
		"FAIL: TestReplayTheirLockN2Deadlock",
		"starvation violated in 4 steps and a cycle of 10",
		"requesters P3 P1, 2,inf rounds, causal network, up to 1 lost message",
		"FAIL: TestReplayTimedLeaseN2Mutex", "PASS: TestReplayMendedMutex", "3  1s         P1 <- S1  OK",
		"delay up to 1m0s, drift up to 0.005%, pauses up to 6s",
		"mutex violated in 2 steps\n        maekawa sets=1/2",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
	if count := strings.Count(string(output), "deadlock violated in 4 steps"); count != 3 {
		t.Errorf("%d of 3 tests show the deadlock:\n%s", count, output)
	}
}
