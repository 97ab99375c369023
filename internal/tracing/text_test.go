package tracing_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/properties"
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

     # S1 is the server
  1  P2 requests        # sends REQUEST to S1
  2  P2 crashes
  3  S1 <- P2  REQUEST  # sends GRANT to P2 (down); holder=P2
  4  P1 requests        # sends REQUEST to S1
  5  S1 <- P1  REQUEST  # queue=[P1]

P1 waits for ever: nobody is inside, no message is in flight and no timer is armed.
P1 has no GRANT from the server.
In step 2, P2 crashed, and never got S1's GRANT.

  P1  waiting
  P2  down
  S1  server   holder=P2  queue=[P1]
`
	if got := textOf(trace); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestALargeBroadcastIsNotListed(t *testing.T) {
	settings := model.Settings{Nodes: 8, Faults: model.Faults{Crashes: 1}}
	var got []string
	for _, effect := range outcomeOf(t, lamport, settings, "P1 requests; P8 crashes; P2 requests").Run.Effects() {
		got = append(got, effect.Actions...)
	}
	want := []string{
		"sends REQUEST ts=1 to all others", "loses P1's REQUEST ts=1 to P8",
		"sends REQUEST ts=1 to P1 P3 P4 P5 P6 P7 P8 (down)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNotesLineUpWhateverTheLetters(t *testing.T) {
	for word, columns := range map[string]int{"e\u0301e\u0301": 2, "錠": 2} {
		trace := outcomeOf(t, system.Of(busybody{Word: word}), model.Settings{Nodes: 1}, "P1 requests; S1 <- P1").Run
		lines := trace.StepLines()
		plain, _, _ := strings.Cut(lines[len(lines)-2], "#")
		marked, _, _ := strings.Cut(lines[len(lines)-1], "#")
		if len(plain) != len(marked)-len(word)+columns {
			t.Errorf("got\n%s", strings.Join(lines, "\n"))
		}
	}
}

func TestALongValueShowsWhatChanged(t *testing.T) {
	many := strings.Repeat("(1,P1) ", 20)
	change := counterexamples.Change{
		Variable: counterexamples.Variable{Name: "queue", Value: "[" + many + "(2,P7) " + many + "]"},
		Was:      "[" + many + many + "]",
	}
	if got, want := change.String(), "queue=…(1,P1) (2,P7) (1,P1) …"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// unexplained is a protocol without its own words for what a node waits for.
type unexplained struct {
	model.Protocol[protocols.VotingState, protocols.Message]
}

func (unexplained) About() model.About { return model.About{Network: model.FIFO} }

func TestTextFromOutsideStaysText(t *testing.T) {
	const nasty = "\x1b[2J\r\n\u009b\u202e\xff"
	p := system.Of(busybody{Word: nasty})
	trace := outcomeOf(t, p, model.Settings{Nodes: 2}, "P1 requests; P1 timer; S1 <- P1").Run
	trace.Protocol, trace.Property = nasty, "deadlock"
	trace.Explanation = []string{nasty}
	trace.Steps[2].After.Vars[0] = counterexamples.Variable{Name: nasty, Value: nasty}
	text := textOf(trace)
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) ||
		!strings.Contains(text, `\x1b[2J\r\n`) {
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
		system.Of(unexplained{protocols.Maekawa{}}), model.Settings{Nodes: 3}, "deadlock",
		"P1 requests; P2 requests; P3 requests; P2 <- P1; P3 <- P2; P1 <- P3",
		[]string{
			"P1 has no answer from P2 to its REQUEST ts=1, which arrived in step 4.",
			"P2 has no answer from P3 to its REQUEST ts=1, which arrived in step 5.",
			"P3 has no answer from P1 to its REQUEST ts=1, which arrived in step 6.",
			"That makes a circle, each with no answer from the next: P1 -> P2 -> P3 -> P1.",
		},
	}, { // Either answer would do, so there is no circle; and P2's own REQUEST is no answer to P1's.
		system.Of(unexplained{protocols.Voting{}}), model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1}},
		"deadlock",
		"P1 requests; P3 crashes; P2 requests; P2 <- P1; P1 <- P2",
		[]string{
			"P1 has no answer from P2 to its REQUEST ts=1, which arrived in step 4.",
			"P1 has no answer from P3 to its REQUEST ts=1, which never arrived.",
			"P2 has no answer from P1 to its REQUEST ts=1, which arrived in step 5.",
			"P2 has no answer from P3 to its REQUEST ts=1, which never arrived.",
			"In step 2, P3 crashed.",
		},
	}, { // P2 has every answer: only the protocol can say whom it waits for.
		lamport, model.Settings{Nodes: 2, Faults: model.Faults{Drops: 1}}, "deadlock",
		"P1 requests; P2 <- P1; P1 <- P2; P1 exits; P2 <- P1 lost; P2 requests; P1 <- P2; P2 <- P1",
		[]string{"P2 has all its replies, but the request of P1 heads its queue.",
			"In step 5, P1's RELEASE to P2 was lost."},
	}, {
		central, model.Settings{Nodes: 2, Faults: model.Faults{Crashes: 1}}, "deadlock",
		"P1 requests; S1 <- P1; P1 <- S1; P2 requests; S1 <- P2; P1 crashes",
		[]string{"P2 has no GRANT from the server.", "In step 6, P1 crashed inside the critical section."},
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
		[]string{
			"P1 has no REPLY from P2.",
			"P2 started outside.",
		},
	}, { // The RELEASE that P2 never got has nothing to do with it.
		lamport, model.Settings{Nodes: 2, Rounds: model.Rounds{2}, Faults: model.Faults{Crashes: 1}}, "deadlock",
		"P1 requests; P2 <- P1; P1 <- P2; P1 exits; P2 crashes; P1 requests",
		[]string{
			"P1 has no REPLY from P2.",
			"In step 5, P2 crashed with queue=[(1,P1)].",
		},
	}, {
		ring, model.Settings{Nodes: 2, Faults: model.Faults{Crashes: 1}}, "deadlock", "P1 crashes; P2 requests",
		[]string{"P2 waits for the token.", "In step 1, P1 crashed, and never got P2's TOKEN."},
	}, {
		system.Of(protocols.Lease{}), model.Settings{Nodes: 2}, "mutex",
		"P1 requests; S1 <- P1; P1 <- S1; S1 timer; P2 requests; S1 <- P2; P2 <- S1",
		[]string{
			"S1's timer expiry, armed in step 2, ran out in step 4.",
			"A timer with no duration may run out at any moment.",
		},
	}, { // Only the delay that let the lease run out is named, not the longer one of P2's ACQUIRE.
		system.Of(protocols.TimedLease{From: "receipt"}), model.Settings{Nodes: 2}, "mutex",
		"P1 requests; P2 requests; S1 <- P1; P1 <- S1; S1 timer; S1 <- P2; P2 <- S1",
		[]string{
			"S1's timer expiry, armed for 15s in step 3, ran out in step 5, on time.",
			"P1's timer deadline, armed for 10s in step 4, is due at this very instant, " +
				"and steps that are due together happen in any order.",
			"S1's OK took 5s to reach P1, in step 4: nothing bounds the delay of a message.",
		},
	}} {
		outcome := outcomeOf(t, c.protocol, c.settings, c.steps, c.property)
		if outcome.Stuck != nil || len(outcome.Violations) != 1 {
			t.Errorf("%s: %d violations; %v", c.steps, len(outcome.Violations), outcome.Stuck)
		} else if got := outcome.Violations[0].Explanation[1:]; !slices.Equal(got, c.want) {
			t.Errorf("%s is explained by\n%s", c.steps, strings.Join(got, "\n"))
		}
	}
}

// A voter also writes back, with a VOTE or a YIELD, and expects nothing in return.
func TestOnlyARequestAsksAQuestion(t *testing.T) {
	p := system.Of(unexplained{protocols.Voting{Rescind: true}})
	sys := must(system.New(p, model.Settings{Nodes: 3, Faults: model.Faults{Drops: 2}}))
	deadlock, questions := must(properties.Select(p, "deadlock"))[0], 0
	rapid.Check(t, func(t *rapid.T) {
		var run tracing.Run
		w := sys.Start()
		for len(w.Steps(false)) > 0 {
			run.Steps = append(run.Steps, rapid.SampledFrom(w.Steps(false)).Draw(t, "step"))
			must(w.Do(run.Steps[len(run.Steps)-1]))
		}
		if w.In(model.Waiting).Len() == 0 {
			return
		}
		for _, line := range must(tracing.Record(sys, deadlock, run)).Explanation {
			if strings.Contains(line, "to its REQUEST") {
				questions++
			} else if strings.Contains(line, "has no answer") {
				t.Fatal(line)
			}
		}
	})
	if questions == 0 {
		t.Error("no request went unanswered")
	}
}

func TestASuspicionOfANodeThatIsDownIsNotCalledGroundless(t *testing.T) {
	settings := model.Settings{Nodes: 3, Faults: model.Faults{Crashes: 1, Suspicions: 1}}
	steps := "P3 crashes; P1 suspects P3; P1 requests; P2 requests; P1 timer; P2 timer"
	trace := violationOf(t, system.Of(busybody{}), settings, steps, "mutex")
	if !slices.Contains(trace.Explanation, "In step 2, P1 suspected P3 on a guess, and P3 was indeed down.") {
		t.Errorf("got %q", trace.Explanation)
	}
}
