package tracing_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
)

func worldAfter(p system.Protocol, settings model.Settings, steps string) *system.World {
	sys := must(system.New(p, settings))
	w := sys.Start()
	for _, step := range must(script(steps).Follow(sys)) {
		must(w.Do(step))
	}
	return w
}

func TestMatch(t *testing.T) {
	// P1's REQUEST and REPLY are on their way to P2.
	const steps = "P1 requests; P2 requests; P1 <- P2"
	unordered := worldAfter(lamport, model.Settings{Nodes: 3, Network: model.Unordered, Faults: model.Faults{Drops: 1}},
		steps)
	for words, want := range map[string]string{
		"P2 <- P1  REQUEST ts=1":                    "P2 <- P1  REQUEST ts=1",
		"p2<-p1 request TS = 1":                     "P2 <- P1  REQUEST ts=1",
		"12.\tP2\u00a0← P1 ts=1 // my guess":        "P2 <- P1  REQUEST ts=1",
		"  4  P2 <- P1  REPLY  # it is not lost":    "P2 <- P1  REPLY",
		"P2 <- reply":                               "P2 <- P1  REPLY",
		"P2 <- P1 REPLY stamp=1":                    "P2 <- P1  REPLY",
		"P2 <- P1 reply lost":                       "P2 <- P1  REPLY (lost)",
		"P3 <- P1":                                  "P3 <- P1  REQUEST ts=1",
		"P3 <- P1 (lost)":                           "P3 <- P1  REQUEST ts=1 (lost)",
		"P2 receives REQUEST from P1":               "P2 <- P1  REQUEST ts=1",
		"- n2 gets a reply from N1.":                "P2 <- P1  REPLY",
		"Step 4: node 2 receives reply from node 1": "P2 <- P1  REPLY",
		"P2: receive REPLY from P1":                 "P2 <- P1  REPLY",
		"P3 wants to enter the critical section":    "P3 requests",
		"P2 receives P1’s REPLY":                    "P2 <- P1  REPLY",
		"P2 receives from P1 REPLY (lost)":          "P2 <- P1  REPLY (lost)",
		"P2 receives reply # from P3":               "P2 <- P1  REPLY",
		"P1 -> P2 REQUEST":                          "P2 <- P1  REQUEST ts=1",
		"P1->>P2: REPLY":                            "P2 <- P1  REPLY",
		"N1 → N3":                                   "P3 <- P1  REQUEST ts=1",
		"N3 requests the lock.":                     "P3 requests",
		"N3 requests, prompted by N2":               "P3 requests, prompted by P2",
		"P3 request":                                "P3 requests",
		"P3 requests prompted by p2":                "P3 requests, prompted by P2",
	} {
		if step, err := tracing.Match(unordered, words, true); err != nil || tracing.Describe(unordered, step) != want {
			t.Errorf("%q: got %v, %v", words, step, err)
		}
	}
	for words, want := range map[string]string{
		"P2 <- P1":                       "could be any of these:\n  P2 <- P1  REQUEST ts=1\n  P2 <- P1  REPLY",
		"P3 requests prompted":           "could be any of these:\n  P3 requests, prompted by P1\n",
		"P2 <- P1 REQUEST ts=11":         "reads like that. These could:\n  P2 <- P1  REQUEST ts=1\n",
		"P2 <- P1 REP":                   "no message from P1 to P2 reads like that",
		"P3 crashes":                     "see -crashes",
		"P2 replies to P1":               "a node sends within the step",
		"P3 requests; P1 exits":          "each step needs a line of its own",
		"P2 <- P3":                       "nothing is in flight from P3 to P2",
		"P3 <- P1 duplicate":             "the settings allow up to 1 lost message",
		"P4 requests":                    "there is no P4 when N=3",
		"P1 exits":                       "P1 is waiting",
		"P1 enters":                      `"P1 enters" has not happened: P1 is waiting. These could happen next:`,
		"P1 -> P2":                       "could be any of these",
		"P1 -> P1":                       "what a node sends to itself",
		"P1 sends REPLY to P2":           "a node sends within the step",
		"P1 leaves the critical section": "P1 is waiting",
		"P1 enters P2":                   "is not a step",
		"P0 exits":                       "is not a node",
	} {
		_, err := tracing.Match(unordered, words, true)
		wantError(t, err, want)
	}
	_, err := tracing.Match(unordered, "P3 requests, prompted by P1", false)
	wantError(t, err, "only while fifo is checked")
	_, err = tracing.Match(worldAfter(lamport, model.Settings{Nodes: 3}, steps), "P2 <- P1 REPLY", true)
	wantError(t, err, "on a fifo network, REQUEST ts=1 is the next from P1 to P2")
}

func TestAssertionsAreCheckedAndAreNoSteps(t *testing.T) {
	const entry = "P1 requests; S1 <- P1; P1 <- S1; "
	for steps, want := range map[string]string{
		entry + "P1 enters; N1 enters the CS.; P1 releases the lock": "",
		entry + "P2 enters":           `line 4: "P2 enters" has not happened: P2 is idle.`,
		entry + "P1 exits; P1 enters": `line 5: "P1 enters" has not happened: P1 is idle.`,
		entry + "P1 enters; P2 exits": `line 5: step 4, "P2 exits", cannot happen`,
		entry + "P9 enters":           `line 4: "P9 enters" has not happened: there is no P9`,
	} {
		got := summary(outcomeOf(t, central, model.Settings{Nodes: 2}, steps))
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
	lasso := strings.Replace(centralLasso, "P1 exits", "P1 enters; P1 exits", 1)
	lowest := must(central.WithOption("queue", "lowest"))
	if trace := violationOf(t, lowest, unbounded, lasso, "starvation"); trace.Cycle != 10 {
		t.Errorf("the cycle has %d steps", trace.Cycle)
	}
}

func TestParseScriptRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"```\r\n# nothing\r\n\r\n```":    "there are no steps",
		"P1 requests\r\rhello":           `line 3: "hello" is not a step`,
		"P1 requests\nrepeat:":           "no steps after",
		"repeat\nP1 requests\nREPEAT":    "line 3: a trace can have only one cycle",
		"P1 " + strings.Repeat("x", 2e6): "line 1 is longer than the limit",
	} {
		_, err := tracing.ParseScript([]byte(text))
		wantError(t, err, want)
	}
}

// drawRun draws a system, and a run of it that stays within its bounds.
func drawRun(t *rapid.T, prompts bool) (*system.System, []system.Step) {
	settings := model.Settings{
		Nodes: 3, Rounds: model.Rounds{2}, Network: model.Network(rapid.IntRange(1, 3).Draw(t, "network")),
	}
	p := rapid.SampledFrom([]system.Protocol{lamport, voting, central, ring}).Draw(t, "protocol")
	if rapid.Bool().Draw(t, "faults") {
		settings.Faults = everyFault
		p = system.Of(busybody{Word: rapid.SampledFrom([]string{"", " #1", " # a // b", " (lost", ")", "\t"}).Draw(t,
			"word")})
	}
	sys := must(system.New(p, settings))
	var steps []system.Step
	for w := sys.Start(); len(steps) < 30 && len(w.Steps(prompts)) > 0; {
		steps = append(steps, rapid.SampledFrom(w.Steps(prompts)).Draw(t, "step"))
		must(w.Do(steps[len(steps)-1]))
	}
	return sys, steps
}

var reportedStep = regexp.MustCompile(`(?m)^ +(\d|#|repeat).*\n`)

func TestReportsAndFilesGiveBackTheRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sys, steps := drawRun(t, true)
		trace := must(tracing.Transcribe(sys, steps))
		pasted := strings.Join(reportedStep.FindAllString(textOf(trace), -1), "")
		for how, s := range map[string]tracing.Script{
			"pasted": must(tracing.ParseScript([]byte(pasted))),
			"saved":  tracing.ScriptOf(must(counterexamples.Parse(fileOf(trace)))),
		} {
			if again, err := s.Follow(sys); err != nil ||
				wordsOf(must(tracing.Transcribe(sys, again))) != wordsOf(trace) {
				t.Fatalf("%s, this reads as %v, %v:\n%s", how, again, err, pasted)
			}
		}
	})
}

func FuzzParseScript(f *testing.F) {
	f.Add("1. p1 REQUESTS # first\r\nS1<-p1 request (lost)\n" +
		"repeat for ever:\nP2 requests, prompted by P1\nP1 timer\nP2 ← P1 stamp=0")
	f.Add("- at 0s: node 1 asks for the lock.\nS1 receives request from N1\nP1 -> P2: HELLO at 1m3s\nP1 enters")
	sys := must(system.New(system.Of(busybody{}), model.Settings{Nodes: 3, Faults: everyFault}))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := tracing.ParseScript([]byte(text))
		if err == nil {
			_, err = s.Follow(sys)
		}
		if err != nil && strings.ContainsAny(err.Error(), "\x1b\r") {
			t.Errorf("a control character in %q", err)
		}
	})
}
