package tracing_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestWriteText(t *testing.T) {
	trace := violationOf(t, central, model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1}},
		"P2 requests; P2 crashes; S1 <- P2; P1 requests; S1 <- P1", "deadlock")
	const want = `deadlock violated in 5 steps
central, N=3, 1 round, unordered network, up to 1 crash

  1  P2 requests        # sends REQUEST to S1
  2  P2 crashes
  3  S1 <- P2  REQUEST  # sends GRANT to P2 (down)
  4  P1 requests        # sends REQUEST to S1
  5  S1 <- P1  REQUEST  # queue=[P1]

P1 waits for ever: nobody is inside, no message is in flight and no timer is armed.
P1 has no answer from S1 to its REQUEST, which arrived in step 5.
In step 2, P2 crashed, and never got S1's GRANT.

  P1  waiting
  P2  down
  S1  idle     holder=P2  queue=[P1]
`
	if got := textOf(trace); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestALargeBroadcastIsNotListed(t *testing.T) {
	notes := outcomeOf(t, lamport, model.Settings{Nodes: 8, Faults: model.Faults{Crashes: 1}}, "P1 requests; P8 crashes; P2 requests").Run.Notes()
	if want := []string{"sends REQUEST ts=1 to all others", "", "sends REQUEST ts=1 to P1 P3 P4 P5 P6 P7 P8 (down)"}; !slices.Equal(notes, want) {
		t.Errorf("got %q", notes)
	}
}

func TestTextFromOutsideStaysText(t *testing.T) {
	const nasty = "\x1b[2J\r\n\u009b\u202e\xff"
	p := system.Of(busybody{Word: nasty})
	trace := outcomeOf(t, p, model.Settings{Nodes: 2}, "P1 requests; P1 timer; S1 <- P1").Run
	trace.Protocol, trace.Property, trace.Explanation = nasty, "deadlock", []string{nasty}
	trace.Steps[2].After.Vars[0] = counterexamples.Variable{Name: nasty, Value: nasty}
	text := textOf(trace)
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || !strings.Contains(text, `\x1b[2J\r\n`) {
		t.Errorf("got %q", text)
	}
	loaded := must(counterexamples.Parse(fileOf(trace)))
	if _, err := tracing.ScriptOf(loaded).Follow(must(system.New(p, trace.Settings))); err != nil {
		t.Errorf("once saved, it no longer replays: %v", err)
	}
}

func TestExplanations(t *testing.T) {
	for _, c := range []struct {
		protocol        system.Protocol
		settings        model.Settings
		property, steps string
		want            []string // after the first line
	}{{
		system.Of(protocols.Maekawa{}), model.Settings{Nodes: 3}, "deadlock",
		"P1 requests; P2 requests; P3 requests; P2 <- P1; P3 <- P2; P1 <- P3",
		[]string{
			"P1 has no answer from P2 to its REQUEST ts=1, which arrived in step 4.",
			"P2 has no answer from P3 to its REQUEST ts=1, which arrived in step 5.",
			"P3 has no answer from P1 to its REQUEST ts=1, which arrived in step 6.",
			"That makes a circle, each with no answer from the next: P1 -> P2 -> P3 -> P1.",
		},
	}, { // Either answer would do, so there is no circle; and P2's own REQUEST is no answer to P1's.
		voting, model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1}}, "deadlock",
		"P1 requests; P3 crashes; P2 requests; P2 <- P1; P1 <- P2",
		[]string{
			"P1 has no answer from P2 to its REQUEST ts=1, which arrived in step 4.",
			"P1 has no answer from P3 to its REQUEST ts=1, which never arrived.",
			"P2 has no answer from P1 to its REQUEST ts=1, which arrived in step 5.",
			"P2 has no answer from P3 to its REQUEST ts=1, which never arrived.",
			"In step 2, P3 crashed, and never got P1's REQUEST ts=1 or P2's REQUEST ts=1.",
		},
	}, { // P2 has every answer: nothing may be said about whom it waits for.
		lamport, model.Settings{Nodes: 2, Faults: model.Faults{Drops: 1}}, "deadlock",
		"P1 requests; P2 <- P1; P1 <- P2; P1 exits; P2 <- P1 lost; P2 requests; P1 <- P2; P2 <- P1",
		[]string{"In step 5, P1's RELEASE to P2 was lost."},
	}, {
		central, model.Settings{Nodes: 2, Faults: model.Faults{Crashes: 1}}, "deadlock",
		"P1 requests; S1 <- P1; P1 <- S1; P2 requests; S1 <- P2; P1 crashes",
		[]string{"P2 has no answer from S1 to its REQUEST, which arrived in step 5.", "In step 6, P1 crashed inside the critical section."},
	}, {
		ring, model.Settings{Nodes: 2, Faults: model.Faults{Duplicates: 1}}, "mutex",
		"P1 <- P2 duplicate; P1 requests; P2 requests; P1 <- P2; P2 <- P1",
		[]string{"In step 1, P2's TOKEN reached P1 and also stayed in flight, to arrive again in step 4."},
	}, {
		lamport, model.Settings{Nodes: 2, Network: model.Unordered}, "mutex", lamportDisorder,
		[]string{"In step 4, P1's REPLY overtook its earlier REQUEST ts=1 to P2; the protocol assumes a fifo network."},
	}, {
		voting, model.Settings{Nodes: 5}, "fifo",
		"P1 requests; P2 <- P1; P2 requests; P3 <- P2; P4 <- P2; P5 <- P2; P2 <- P3; P2 <- P4; P2 <- P5",
		[]string{"The one leads to the other by way of step 2."},
	}, {
		system.Of(protocols.Lamport{Release: "head"}), model.Settings{Nodes: 3}, "lamport-quiz",
		"P1 requests; P3 <- P1; P2 requests; P3 <- P2; P2 <- P1; P1 <- P2; P2 <- P1; P1 <- P2; P1 <- P3;" +
			"P1 exits; P2 <- P1; P2 <- P3; P2 exits; P3 <- P2",
		[]string{"In step 14, P3's queue goes from [(1,P1) (1,P2)] to [(1,P2)]."},
	}, {
		lamport, model.Settings{Nodes: 2, Faults: model.Faults{Joins: 1}}, "deadlock", "P1 requests",
		[]string{"P1 has no answer from P2 to its REQUEST ts=1, which never arrived.", "P2 started outside, and never got P1's REQUEST ts=1."},
	}} {
		outcome := outcomeOf(t, c.protocol, c.settings, c.steps, c.property)
		if outcome.Stuck != nil || len(outcome.Violations) != 1 {
			t.Errorf("%s: %d violations; %v", c.steps, len(outcome.Violations), outcome.Stuck)
		} else if got := outcome.Violations[0].Explanation[1:]; !slices.Equal(got, c.want) {
			t.Errorf("%s is explained by\n%s", c.steps, strings.Join(got, "\n"))
		}
	}
}

func TestASuspicionOfANodeThatIsDownIsNotCalledGroundless(t *testing.T) {
	settings := model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1, Suspicions: 1}}
	steps := "P3 crashes; P1 suspects P3; P1 requests; P2 requests; P1 timer; P2 timer"
	trace := violationOf(t, system.Of(busybody{}), settings, steps, "mutex")
	if got, want := trace.Explanation[2], "In step 2, P1 suspected P3 on a guess, and P3 was indeed down."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
