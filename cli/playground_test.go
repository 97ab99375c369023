package cli

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/cli/internal/playground"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// awkward sends words that mean something in a script or a page.
type awkward struct{}

func (awkward) Step(_ string, e model.Event[string], out model.Effects[string]) string {
	switch e.Kind {
	case model.Request:
		out.Broadcast("ticket #1 // <script>")
		out.Broadcast("ticket #2")
		out.Enter()
	case model.Exit:
		panic("no way out")
	}
	return e.Msg
}

var playApp = App{Protocols: []system.Protocol{
	system.Of(protocols.Lamport{}), system.Of(protocols.Central{}), system.Of(protocols.FTRing{}),
	system.Of(protocols.TimedLease{}), system.Of(awkward{}),
}}

func askPlayground[T any](t *testing.T, app App, request playground.Request) (answer T, problem string) {
	t.Helper()
	text, _ := json.Marshal(request)
	var reply struct {
		Answer T
		Error  string
	}
	if err := json.Unmarshal(app.playground().Answer(t.Context(), text), &reply); err != nil {
		t.Fatal(err)
	}
	return reply.Answer, reply.Error
}

func mustAsk[T any](t *testing.T, request playground.Request) T {
	t.Helper()
	answer, problem := askPlayground[T](t, playApp, request)
	if problem != "" {
		t.Fatalf("%s of %+v: %s", request.Do, request.Run, problem)
	}
	return answer
}

func endOf(t *testing.T, run playground.Run) playground.Position {
	t.Helper()
	return mustAsk[playground.Position](t, playground.Request{Do: "position", Run: run, At: len(run.Steps)})
}

func movesOf(position playground.Position) (words []string) {
	for _, node := range position.Nodes {
		for _, move := range node.Moves {
			words = append(words, move.Words)
		}
	}
	for _, message := range position.Messages {
		for _, move := range message.Moves {
			words = append(words, move.Words)
		}
	}
	return words
}

func TestEveryMoveOnOfferCanBeTakenAndSaved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, flags := range []string{
		"-proto lamport -opt release=head -net unordered -drops 1 -dups 1 -rounds 2,1 -requesters 2,1",
		"-proto ft-ring -crashes 1 -crash-who P2 -crash-when idle -suspicions 1",
		"-proto timed-lease -n 2 -delay 2s -drift 1% -pause inf -partitions 1",
		"-proto central",
	} {
		run := playground.Run{Flags: strings.Fields(flags)}
		position := endOf(t, run)
		for len(run.Steps) < 12 && len(movesOf(position)) > 0 {
			moves := movesOf(position)
			run.Steps = append(run.Steps, moves[random.IntN(len(moves))])
			position = endOf(t, run)
			if position.Taken != len(run.Steps) || position.Stuck != "" {
				t.Fatalf("%s: %q stops after %d steps: %s", flags, run.Steps, position.Taken, position.Stuck)
			}
		}
		file := mustAsk[string](t, playground.Request{Do: "export", Format: "json", Run: run, At: len(run.Steps)})
		opened := mustAsk[playground.Opened](t, playground.Request{Do: "open", File: []byte(file)})
		if opened.Obstacle != "" || !reflect.DeepEqual(endOf(t, opened.Run), position) {
			t.Errorf("%s: saved and opened, the run is %+v", flags, opened)
		}
	}
}

func TestACounterexampleLeadsToItsViolation(t *testing.T) {
	for flags, property := range map[string]string{
		"-proto lamport -n 2 -net unordered -props mutex":                "mutex",
		"-proto central -opt queue=lowest -rounds inf -props starvation": "starvation",
		"-proto central -props fifo":                                     "fifo",
		"-proto central -find P1.requests==2":                            "find",
		"-proto central -find len(S1.queue)>0 -then len(S1.queue)==0":    "find",
		"-proto central -props bounded-wait=0":                           "bounded-wait=0",
		"-proto awkward -n 1":                                            "mistake",
	} {
		request := playground.Request{Do: "check", Run: playground.Run{Flags: strings.Fields(flags)}}
		run := mustAsk[playground.Report](t, request).Results[0].Counterexample
		if run == nil {
			t.Fatalf("%s: no counterexample", flags)
		}
		findings := endOf(t, *run).Findings
		if len(findings) != 1 || findings[0].Property != property || findings[0].IsGoal != (property == "find") {
			t.Errorf("%s: the run ends in %+v", flags, findings)
		}
		request = playground.Request{Do: "export", Format: "json", Run: *run, At: len(run.Steps)}
		file := mustAsk[string](t, request)
		opened := mustAsk[playground.Opened](t, playground.Request{Do: "open", File: []byte(file)})
		if opened.Obstacle != "" || !reflect.DeepEqual(endOf(t, opened.Run).Findings[0], findings[0]) {
			t.Errorf("%s: saved and opened, the run is %+v", flags, opened)
		}
		request = playground.Request{Do: "position", Run: *run, At: len(run.Steps) - 1}
		if early := mustAsk[playground.Position](t, request).Findings; early != nil {
			t.Errorf("%s: one step earlier it is %+v", flags, early)
		}
	}
}

func TestAProtocolsWordsStayText(t *testing.T) {
	run := playground.Run{Flags: []string{"-proto=awkward", "-n=2"}, Steps: []string{"P1 requests"}}
	for _, message := range endOf(t, run).Messages {
		taken := run
		taken.Steps = append(slices.Clone(run.Steps), message.Moves[0].Words)
		position := endOf(t, taken)
		if position.Stuck != "" || len(position.Messages) != 1 || position.Messages[0].ID == message.ID {
			t.Errorf("%q leaves %+v: %s", taken.Steps, position.Messages, position.Stuck)
		}
		if strings.Contains(position.Diagram, "<script") {
			t.Error("the diagram has a script")
		}
	}
}

func TestATraceOfAnUnknownProtocolIsShown(t *testing.T) {
	run := playground.Run{Flags: []string{"-proto=awkward"}, Steps: []string{"P1 requests", "P2 requests"}}
	file := mustAsk[string](t, playground.Request{Do: "export", Format: "json", Run: run, At: 2})
	other := App{Protocols: playApp.Protocols[:1]}
	opened, _ := askPlayground[playground.Opened](t, other, playground.Request{Do: "open", File: []byte(file)})
	if !strings.Contains(opened.Obstacle, "no protocol awkward") {
		t.Fatalf("it is opened as %+v", opened)
	}
	for at, findings := range []int{0, 0, 1} {
		request := playground.Request{Do: "position", Run: opened.Run, At: at}
		position, problem := askPlayground[playground.Position](t, other, request)
		if position.Taken != at || len(position.Findings) != findings || movesOf(position) != nil {
			t.Errorf("at %d it is %+v, with the error %q", at, position, problem)
		}
	}
}

func TestThePlaygroundNamesBadInput(t *testing.T) {
	position := func(flags string) playground.Request {
		return playground.Request{Do: "position", Run: playground.Run{Flags: strings.Fields(flags)}}
	}
	for want, request := range map[string]playground.Request{
		`did you mean "lamport"`: position("-proto lamprot"),
		"from 1 to 100":          position("-proto lamport -n 0"),
		"unknown flag":           position("-proto lamport -out x"),
		"not a saved trace":      {Do: "open", File: []byte("hello")},
		"there is no format":     {Do: "export", Format: "gif"},
	} {
		if _, problem := askPlayground[any](t, playApp, request); !strings.Contains(problem, want) {
			t.Errorf("got the error %q, want one with %q", problem, want)
		}
	}
	run := playground.Run{Flags: []string{"-proto=lamport"}, Steps: []string{"P1 requests", "P2 exits"}}
	if end := endOf(t, run); end.Taken != 1 || !strings.Contains(end.Stuck, "P2 exits") || !end.GoesOn {
		t.Errorf("an impossible step gives %d steps and %q", end.Taken, end.Stuck)
	}
}
