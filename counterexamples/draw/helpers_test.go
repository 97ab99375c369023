package draw_test

import (
	"bytes"
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

// Every run draws the same cases, unless -rapid.seed is given.
func init() { _ = flag.Set("rapid.seed", "1") }

// update is whether tests rewrite their expected output, instead of comparing it.
var update = os.Getenv("DMXCHECK_UPDATE") == "1"

type format func(io.Writer, *counterexamples.Trace) error

// formats is by the extension of a file.
var formats = map[string]format{
	"txt": plain, "mmd": draw.Mermaid, "svg": draw.SVG, "html": draw.HTML, "log": draw.ShiViz,
}

func plain(w io.Writer, t *counterexamples.Trace) error { return draw.Terminal(w, t, draw.Screen{}) }

func (f format) of(trace *counterexamples.Trace) string {
	var text strings.Builder
	return must(&text, f(&text, trace)).String()
}

// must fails the test by a panic, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(name string) *counterexamples.Trace {
	return must(counterexamples.Load(must(filepath.Glob("../testdata/format?/" + name + ".json"))[0]))
}

// reloaded is the trace after a trip through its file, which shows that a file could hold it.
func reloaded(trace *counterexamples.Trace) *counterexamples.Trace {
	var file bytes.Buffer
	return must(counterexamples.Parse(must(&file, trace.WriteJSON(&file)).Bytes()))
}

// wander takes random steps, at most length, and returns where they led.
func wander(
	p system.Protocol, settings model.Settings, length int, seed uint64,
) (*counterexamples.Trace, *system.World) {
	sys := must(system.New(p, settings))
	w, random := sys.Start(), rand.New(rand.NewPCG(seed, 0))
	var steps []system.Step
	for range length {
		if enabled := w.Steps(settings.Nodes < 10); len(enabled) > 0 {
			steps = append(steps, enabled[random.IntN(len(enabled))])
			must(w.Do(steps[len(steps)-1]))
		}
	}
	return must(tracing.NewWalk(context.Background(), sys, must(properties.Select(p)), steps)).Run, w
}

// crowd is a run of ten nodes that all want the lock.
func crowd(length int) *counterexamples.Trace {
	trace, _ := wander(system.Of(protocols.Maekawa{Rescind: true}),
		model.Settings{Nodes: 10, Rounds: model.Rounds{model.Unbounded}}, length, 1)
	return trace
}

// hostile is text that means something in each of the formats.
const hostile = "<img src=x onerror=hacked=1></script></svg><!--]]>\"'&amp;" +
	"\x1b[2J\r\nP1 {\"P1\":9}\n\u2028\u202e\x00\uffff" +
	";end %%{init:{}}%% $$x$$ `#35;` style:#f;ﬂ°lt¶ß"

// withText returns a trace of every kind of step, with text wherever a file can have any.
func withText(text string) *counterexamples.Trace {
	trace := saved("every-step")
	trace.Protocol, trace.Bounds = text, []string{text}
	trace.Options = map[string]string{text: text}
	trace.Property, trace.Explanation = text, []string{text, text}
	spoil := func(node *counterexamples.NodeState, sends []counterexamples.Message) {
		node.Timers, node.Vars = []string{text}, []counterexamples.Variable{{Name: text, Value: text + node.Phase}}
		node.Role, node.Waits = text, text
		for i := range sends {
			sends[i].Text = text
		}
	}
	for i := range trace.Nodes {
		spoil(&trace.Nodes[i], trace.Sends)
	}
	for i := range trace.Steps {
		step := &trace.Steps[i]
		step.Text, step.Failed = text, false
		step.ToSelf = []string{text}
		spoil(&step.After, step.Sends)
	}
	return reloaded(trace)
}
