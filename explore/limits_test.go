package explore

import (
	"context"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/explore/internal/limits"
	"github.com/dmxcheck/dmxcheck/explore/internal/offheap"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestMemoryLimit(t *testing.T) {
	debug.FreeOSMemory()
	before, limit := offheap.Held(), limits.ProcessMemory()+48<<20
	for _, way := range [][]Option{{}, {Unreduced()}} {
		r := run(
			t, "-proto ricart-agrawala -n 6", append(way, searchOnly, Properties("mutex"), MaxMemory(limit))...,
		).Results[0]
		if r.Verdict != Incomplete || r.States == 0 || !strings.Contains(r.Stopped, "memory limit") ||
			!strings.Contains(r.Stopped, "no run of up to") {
			t.Errorf("got %+v, want to be told of the limit and of what was covered", r)
		}
	}
	if held := offheap.Held(); held != before {
		t.Errorf("%d bytes were not given back", held-before)
	}
}

func TestAnInterruptProvesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, err := Check(
		ctx,
		protocols.RicartAgrawala{},
		Nodes(5),
		Rounds(2),
		Properties("mutex", "fifo"),
		OnProgress(func(p Progress) {
			if p.Task == "proving mutex" {
				cancel()
			}
		}),
		noGlance,
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range report.Results {
		if r.Verdict != Incomplete || !strings.Contains(r.Stopped, "interrupted") {
			t.Errorf("got %+v, want it interrupted", r)
		}
	}
}

func TestADeepViolationIsFoundButNotCalledShortest(t *testing.T) {
	for _, line := range []string{"-proto maekawa -n 13", "-proto voting -n 5"} {
		r := run(t, line, Properties("deadlock")).Results[0]
		if r.Verdict != Violated || r.Trace.Shortest {
			t.Errorf("%s: got %+v", line, r)
		}
	}
}

func TestAReductionThatDoesNotPayIsLeft(t *testing.T) {
	if r := run(t, "-proto fair-ring -n 5 -rounds 2", Properties("mutex")).Results[0]; r.Verdict != Holds ||
		r.Reduced ||
		r.States != 1373549 {
		t.Errorf("got %+v, want a sweep of every state", r)
	}
}

func TestWorkersHandBackToAReductionThatPays(t *testing.T) {
	// Of 49,787,264 states, more remain than the reduction's trial allows.
	if r := run(t, "-proto lamport -n 4", Properties("mutex"), searchOnly, Workers(2)).Results[0]; r.Verdict != Holds ||
		!r.Reduced ||
		r.States < 400_000 ||
		r.States > 1_000_000 {
		t.Errorf("got %+v, want a reduced proof", r)
	}
}

func TestCoverageCountsEveryStep(t *testing.T) {
	c := run(t, "-proto ricart-agrawala -n 3", CountSteps()).Coverage
	// SPIN and Rumur count 14,644 transitions between the 4,522 states.
	total := c.Steps["request"] + c.Steps["exit"] + c.Steps["deliver REQUEST"] + c.Steps["deliver REPLY"]
	if !c.Complete || c.States != 4522 || total != 14644 || c.Steps["enter"] == 0 {
		t.Errorf("got %+v", c)
	}
}
