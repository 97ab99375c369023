package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// barge enters at once, so it is safe only for one node.
type barge struct {
	Exit string `opt:"exit" choices:"quietly,panic"`
}

func (b barge) Step(s struct{}, e model.Event[string], out model.Effects[string]) struct{} {
	if e.Kind == model.Request {
		out.Enter()
	} else if b.Exit == "panic" {
		panic("no way\x1b[2J out")
	}
	return s
}

var bargeApp = App{Protocols: []system.Protocol{system.Of(barge{})}}

func call(ctx context.Context, app App, stdin, line string) (status int, stdout, stderr string) {
	var out, complaints strings.Builder
	status = app.Run(ctx, strings.Fields(line), strings.NewReader(stdin), &out, &complaints)
	return status, out.String(), complaints.String()
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestOneProtocolNeedsNoName(t *testing.T) {
	t.Chdir(t.TempDir())
	status, stdout, _ := call(t.Context(), bargeApp, "", "")
	wantParts(t, stdout, "barge, N=3", "mutex violated in 2 steps")
	if status != 1 {
		t.Errorf("exit %d, want 1", status)
	}
	if _, help, _ := call(t.Context(), bargeApp, "", "help"); strings.Contains(help, "quiz") {
		t.Errorf("a program with no quizzes offers them:\n%s", help)
	}
}

func TestJSON(t *testing.T) {
	t.Chdir(t.TempDir())
	const want = `{
		"protocol": "barge", "warnings": [],
		"untried": ["another number of nodes", "more rounds", "faults, such as crashes and lost messages"],
		"settings": {"nodes": 2, "requesters": ["P1", "P2"], "rounds": "1", "network": "unordered"},
		"results": [
			{"property": "deadlock", "verdict": "holds", "rounds": "1", "method": "every-state",
			 "states": 9, "reduced": false},
			{"property": "mutex", "verdict": "violated", "rounds": "1", "states": 5, "reduced": false,
			 "steps": 2, "shortest": true,
			 "explanation": ["P1 and P2 are in the critical section together: P1 since step 1 and P2 since step 2."],
			 "trace": "dmxcheck-traces/barge-n2-mutex.json"}
		]}`
	_, stdout, _ := call(t.Context(), bargeApp, "", "-n 2 -rounds 1 -props deadlock,mutex -json")
	var got, wanted map[string]any
	if err := errors.Join(json.Unmarshal([]byte(stdout), &got), json.Unmarshal([]byte(want), &wanted)); err != nil {
		t.Fatal(err)
	}
	delete(got, "version")
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got %s\nwant %s", stdout, want)
	}

	status, stdout, stderr := call(
		t.Context(),
		bargeApp,
		"",
		"-props mutex -json -out dmxcheck-traces/barge-n2-mutex.json",
	)
	wantParts(t, stdout+stderr, `"unsaved_trace"`, `"text": "P1 requests"`, "could not save")
	if status != 1 || !json.Valid([]byte(stdout)) || strings.Contains(stdout, `"trace"`) {
		t.Errorf("with an unwritable folder: exit %d, output %s", status, stdout)
	}
}

func TestMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, shown := range map[string]string{
		"-n 1 -opt exit=panic": "2  P1 exits", "-n 1 -opt exit=panic -json": `"mistake": "P1, handling its exit`,
	} {
		status, stdout, stderr := call(t.Context(), bargeApp, "", line)
		wantParts(t, stdout, shown, "barge-n1-exit-panic-mistake.json")
		wantParts(t, stderr, `P1, handling its exit, panics: no way\x1b[2J out (cli_test.go:`)
		if status != 2 || strings.Contains(stdout, "\x1b") {
			t.Errorf("%s: exit %d, output %q", line, status, stdout)
		}
	}
	path := filepath.Join("dmxcheck-traces", "barge-n1-exit-panic-mistake.json")
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	_, stdout, _ := call(t.Context(), bargeApp, "P1 exits\nstate\nundo", "step "+path)
	wantParts(t, stdout, "After step 1: P1 critical", "a mistake in the protocol's code", "Nothing more can happen.")
}

func TestInterruptSaysWhatIsKnown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	status, stdout, _ := call(ctx, bargeApp, "", "-n 20 -rounds 1 -props deadlock")
	wantParts(t, stdout, "incomplete", "the search was interrupted")
	if status != 3 {
		t.Errorf("exit %d, want 3", status)
	}
}

func TestInterruptEndsAReadThatNeverWould(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, command := range []string{"replay", "history"} {
		silent, writer := io.Pipe()
		if status := bargeApp.Run(ctx, []string{command, "-"}, silent, io.Discard, io.Discard); status != 3 {
			t.Errorf("%s: exit %d, want 3", command, status)
		}
		writer.Close()
	}
}

func TestRemediesFollowTheLimit(t *testing.T) {
	for want, result := range map[string]explore.Result{
		"-max-mem": {OutOfMemory: true},
		"-timeout": {OutOfTime: true},
		"Within":   {OutOfMemory: true, OutOfTime: true, Endless: true},
	} {
		result.Verdict = explore.Incomplete
		advice := remedies(&explore.Report{Results: []explore.Result{result}})
		if len(advice) != 2 || !strings.Contains(advice[0], want) {
			t.Errorf("the advice on %+v is %q, want only %s and a random search", result, advice, want)
		}
	}
}

func TestALimitThatEndsTheDeepeningIsNoSuccess(t *testing.T) {
	result := explore.Result{Verdict: explore.Holds, Stopped: "the time limit was reached"}
	if got := (findings{Report: &explore.Report{Results: []explore.Result{result}}}).status(); got != exitStopped {
		t.Errorf("exit %d, want 3", got)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputIsAnError(t *testing.T) {
	var stderr strings.Builder
	if status := bargeApp.Run(t.Context(), []string{"-n", "1"}, nil, fullDisk{}, &stderr); status != 2 {
		t.Errorf("exit %d, want 2", status)
	}
	wantParts(t, stderr.String(), "the output is incomplete: no space left")
}

func TestQuizProseFollowsTheVerdict(t *testing.T) {
	for _, c := range []struct {
		flags, limits, want string
		status              int
	}{
		{"-n 1 -props mutex", "", "Safe.", 0},
		{"-n 2 -props mutex", "", "Unsafe.", 0},
		{"-n 20 -rounds 1 -props deadlock", "-timeout 1ns", "Not settled.", 3},
	} {
		app := bargeApp
		app.Quizzes = []Quiz{
			{
				Name:     "q",
				Readings: []Reading{{Checks: []Check{{Flags: c.flags, IfHolds: "Safe.", IfViolated: "Unsafe."}}}},
			},
		}
		status, stdout, _ := call(t.Context(), app, "", "quiz q "+c.limits)
		wantParts(t, stdout, "$ dmxcheck "+c.flags)
		for _, answer := range []string{"Safe.", "Unsafe.", "Not settled."} {
			if strings.Contains(stdout, answer) != (answer == c.want) || status != c.status {
				t.Errorf("%s: exit %d, want %d and only %q in:\n%s", c.flags, status, c.status, c.want, stdout)
			}
		}
	}
}

func TestProgressFitsOneLineAndLeavesNothing(t *testing.T) {
	var screen strings.Builder
	line := progressLine{w: &screen, columns: 60}
	line.show(explore.Progress{Task: strings.Repeat("long\n", 30), States: 1234})
	line.show(explore.Progress{Task: "short"})
	line.clear()
	frames := strings.Split(screen.String(), "\r")
	wantParts(t, frames[1], "1,234 states")
	if len(frames[1]) != 59 || len(frames[2]) != 59 || frames[3] != strings.Repeat(" ", 59) ||
		strings.Contains(screen.String(), "\n") {
		t.Errorf("it wrote %q", frames)
	}
}
