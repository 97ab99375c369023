package engine

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/explore/internal/reduce"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// A script is a protocol in lines of the form
//
//	NODE STATE EVENT: ACTION, ACTION
//
// Every node starts in state a, with the event init. An event is a message, a timer,
// request or exit. P1 enters when it asks unless it has had a JAM, so the protocol
// can deadlock just if some order of events sends one.
type script struct {
	lines   string
	helpers int
}

func (s script) About() model.About {
	timed := strings.Contains(s.lines, "arm 2s")
	return model.About{Helpers: s.helpers, Network: model.FIFO, Cancellable: true, Timed: timed}
}

func (s script) Init(out model.Effects[string]) string { return s.react("a", "init", out) }

func (s script) Step(state string, e model.Event[string], out model.Effects[string]) string {
	event := e.Msg + e.Timer
	if event == "" {
		event = e.Kind.String()
	}
	if event == "JAM" {
		return "jammed"
	}
	state = s.react(state, event, out)
	if event == "request" && out.Self() == 1 && state != "jammed" {
		out.Enter()
	}
	return state
}

func (s script) react(state, event string, out model.Effects[string]) string {
	_, line, _ := strings.Cut(s.lines+"\n", fmt.Sprint(out.Self(), " ", state, " ", event, ": "))
	line, _, _ = strings.Cut(line, "\n")
	for action := range strings.SplitSeq(line, ", ") {
		var to model.Node
		switch verb, object, _ := strings.Cut(action, " "); verb {
		case "":
		case "become":
			state = object
		case "arm":
			if d, err := time.ParseDuration(object); err == nil {
				out.ArmFor(object, d)
			} else {
				out.Arm(object)
			}
		case "cancel":
			out.Cancel(object)
		case "enter":
			if out.Phase() == model.Waiting {
				out.Enter()
			}
		case "stepdown":
			if out.Phase() == model.Critical {
				out.StepDown()
			}
		case "giveup":
			out.GiveUp()
		case "panic":
			panic("as scripted")
		default:
			_ = to.UnmarshalText([]byte(object))
			out.Send(to, verb)
		}
	}
	return state
}

// T reaches S1 at once, so the reduced search absorbs it before E and F are sent.
const race = `
S2 a init: T S1
S3 a init: arm go
S3 a go: E S1, F S1
S1 a T: become b
`

func countingToJam(limit int) string {
	lines := "S2 a init: T S1\nS3 a init: E S1\nS3 a ACK: E S1\n" +
		"S1 a T: become b\nS1 b E: ACK S3\nS1 a E: become 0, ACK S3\n"
	for i := range limit {
		lines += fmt.Sprintf("S1 %d E: become %d, ACK S3\nS1 %[1]d T: become b\n", i, i+1)
	}
	return lines + fmt.Sprintf("S1 %d E: become b, JAM P1\n", limit)
}

func finds(t *testing.T, e *Engine, search func(Query) Outcome, property string) bool {
	t.Helper()
	o := search(Query{Goals: goal(t, e.sys, property), Workers: 2, Allowance: 200})
	if len(o.Found) == 0 && !o.Complete {
		t.Fatalf("the search stopped: %v", o.Stopped)
	}
	return len(o.Found) > 0
}

// A needed clause comes with a protocol that goes wrong in one order of events, which the
// reduction must keep, and loses without the clause.
type needed struct {
	clause   reduce.Clause
	lines    string
	settings model.Settings
	// property is deadlock unless it is given.
	property string
}

const commutesOnce = race + "S1 a E: become c\nS1 b E: become d\n"

// letIn has P2 ask S1, which answers GO and then T.
const letIn = "P2 a request: ASK S1\nS1 a ASK: GO P2, T P2\n"

var neededClauses = map[string]needed{
	"e sends the same":      {clause: reduce.SameSends, lines: race + "S1 a E: JAM P1"},
	"t stays quiet":         {clause: reduce.StaysQuiet, lines: commutesOnce + "S1 c T: become d, JAM P1"},
	"both orders end alike": {clause: reduce.SameEnd, lines: commutesOnce + "S1 c T: become x\nS1 x F: JAM P1"},
	"t is assumed after e":  {clause: reduce.AssumeAfter, lines: commutesOnce + "S1 c T: become d\nS1 c F: JAM P1"},
	"bans spread backwards": {clause: reduce.SpreadBans, lines: commutesOnce + "S1 c T: become d\nS1 c F: JAM P1"},
	"e is learned before t": {
		clause: reduce.WidenPossible, lines: "S2 a init: T S1, U S1" + race + "S1 b U: become c\nS1 a E: JAM P1",
	},
	"t itself is learned": {
		clause: reduce.AssumedIsPossible, lines: "S3 a init: U S1" + race + "S1 b U: become c\nS1 a U: JAM P1",
	},
	"unexamined means false": {clause: reduce.FailUnexamined, lines: countingToJam(300)},
	"a failing e bans":       {clause: reduce.SameFailure, lines: race + "S1 a E: panic"},
	"t leaves timers alone": {
		clause: reduce.SameTimers, lines: "S2 a init: T S1\nS1 a init: arm go\nS1 a T: cancel go\nS1 a go: JAM P1",
	},
	"e may overtake t": {
		clause: reduce.AnyOrder, settings: model.Settings{Network: model.Unordered},
		lines: "S2 a init: T S1, arm go\nS2 a go: E S1\nS1 a T: become b\nS1 a E: JAM P1",
	},
	"an exit may precede t": {
		clause: reduce.ExitFirst, settings: model.Settings{Nodes: 2},
		lines: letIn + "P2 a GO: enter, BYE S1\nP2 a T: become b\nP2 a exit: JAM P1",
	},
	"t does not step down": {
		clause: reduce.StaysActive, settings: model.Settings{Nodes: 2}, property: properties.Mutex,
		lines: letIn + "P2 a GO: enter, BYE S1\nP2 a T: stepdown",
	},
	"e is inside for an instant in both orders": {
		clause: reduce.SameInstant, settings: model.Settings{Nodes: 2}, property: properties.Mutex,
		lines: "S2 a init: T P2\nP2 a T: become b\nP2 a request: enter, stepdown\nP2 b request: giveup",
	},
	"e starts the same timers afresh": {
		clause: reduce.SameClocks,
		lines: "S2 a init: T S1\nS1 a init: arm 3s, arm 4s, arm 2s\nS1 a T: become b\nS1 a 2s: arm 3s\n" +
			"S1 a 3s: cancel 4s\nS1 b 3s: cancel 4s\nS1 a 4s: JAM P1\nS1 b 4s: JAM P1",
	},
	"a cancel may precede t": {
		clause: reduce.KeepCancels, settings: model.Settings{Nodes: 2, Faults: model.Faults{Cancels: 1}},
		lines: letIn + "P2 a GO: become b, BYE S1\nP2 b T: enter\nP2 b cancel: JAM P1",
	},
}

func TestEachClauseIsNeeded(t *testing.T) {
	for name, c := range neededClauses {
		t.Run(name, func(t *testing.T) {
			c.settings.Nodes = max(c.settings.Nodes, 1)
			property := cmp.Or(c.property, properties.Deadlock)
			for _, omit := range []reduce.Clause{0, c.clause} {
				e := build(t, system.Of(script{c.lines, 3}), c.settings)
				e.omit = omit
				if found := finds(t, e, e.Reduced, property); found != (omit == 0) {
					t.Errorf("omitting clause %d: found is %v", omit, found)
				}
				if !finds(t, e, e.Sweep, property) {
					t.Error("the protocol does not go wrong at all")
				}
			}
		})
	}
}

// pings counts PINGs until a STOP zeroes the count. Only one is ever sent, but the
// proof cannot know that.
type pings struct{}

func (pings) Init(out model.Effects[string]) int {
	if out.Self() < 3 {
		out.Arm([]string{"PING", "STOP"}[out.Self()-1])
	}
	return 0
}

func (pings) Step(count int, e model.Event[string], out model.Effects[string]) int {
	switch {
	case e.Kind == model.Request:
		out.Enter()
	case e.Kind == model.Timer:
		out.Send(3, e.Timer)
	case e.Msg == "STOP":
		return -1
	case e.Msg == "PING" && count >= 0:
		count++
	}
	return count
}

func TestAnEndlessClosureEnds(t *testing.T) {
	e := build(t, system.Of(pings{}), model.Settings{Nodes: 3, Requesters: []model.Node{1}})
	if finds(t, e, e.Reduced, properties.Deadlock) {
		t.Error("found a deadlock where there is none")
	}
}

// hello fails if both nodes make their second request before they hear of the other's.
type hello struct{}

type helloState struct {
	requests     int
	heard, early bool
	first        bool
}

func (hello) About() model.About { return model.About{Clocked: true} }

func (hello) Step(s helloState, e model.Event[bool], out model.Effects[bool]) helloState {
	switch {
	case e.Kind == model.Request && s.requests == 0:
		s.requests++
		out.Enter()
	case e.Kind == model.Request:
		s.requests, s.first = 2, !s.heard
		out.Broadcast(s.first)
		out.Arm("busy") // waiting for ever is not the failure looked for
	case e.Kind == model.Timer:
		out.Arm("busy")
	case e.Kind == model.Deliver && e.Msg && s.first:
		panic("both were first")
	case e.Kind == model.Deliver:
		s.heard, s.early = true, s.requests == 0
	}
	return s
}

// In each of these cases the reduction would miss the violation, so it must be off.
func TestWhereTheReductionDoesNotReach(t *testing.T) {
	scripted := func(lines string) system.Protocol { return system.Of(script{lines, 3}) }
	staysInA := system.RuleOf(model.Rule[string, string]{
		Name: "a", Within: func(v model.View[string, string]) bool { return v.Vars(model.Helper(1)) == "a" },
	})
	with := func(faults model.Faults) model.Settings { return model.Settings{Nodes: 1, Faults: faults} }
	const secondFirst = "S2 a init: T S1, arm go\nS2 a go: E S1\nS1 a T: become b\nS1 a E: JAM P1"
	for name, c := range map[string]struct {
		protocol system.Protocol
		settings model.Settings
	}{
		"renumbering": {system.Of(hello{}), model.Settings{Nodes: 2, Rounds: model.Rounds{model.Unbounded}}},
		"bound":       {scripted("S3 a go: panic" + race).WithRules(staysInA), model.Settings{Nodes: 1}},
		"duplicate":   {scripted(race + "S1 b T: JAM P1"), with(model.Faults{Duplicates: 1})},
		"drop":        {scripted(secondFirst), with(model.Faults{Drops: 1})},
		"partition":   {scripted(secondFirst), with(model.Faults{Partitions: 1})},
	} {
		t.Run(name, func(t *testing.T) {
			e := build(t, c.protocol, c.settings)
			if Preserved(e.sys) != 0 {
				t.Error("the system counts as reducible")
			}
			if finds(t, e, e.Reduced, properties.Deadlock) {
				t.Error("the case shows nothing: the reduction keeps the violation")
			}
			if !finds(t, e, e.Sweep, properties.Deadlock) {
				t.Error("the protocol does not go wrong at all")
			}
		})
	}
}
