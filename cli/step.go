package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/textfile"
	"github.com/dmxcheck/dmxcheck/internal/tracing"
)

const stepHelp = `At the prompt:
  2, P1 requests  take a step, by its number or its words
  undo [K]        take back the last step, or the last K
  state           show every variable, and the messages in flight
  trace           show the steps so far
  next            show again what can happen next
  save            save the run as a trace
  quit            stop, as the end of the input does`

func stepCommand() command {
	return command{
		name: "step", operands: "[FILE]", summary: "choose each step by hand",
		details: "With FILE, a saved trace or typed steps, the run starts where that ends.\n\n" + stepHelp +
			"\n\nThe exit status is 1 if the run, as it stands at the end, violates a property.",
		define: func(s *session, flags *flag.FlagSet) action {
			h := &hand{session: s, settings: s.settingsFlags(flags, "1"), out: outFlag(flags)}
			propsFlag(flags, &h.properties, "the `NAMES` of the properties to judge (default: those checked by default)")
			return h.run
		},
	}
}

// A hand is a run whose steps a person chooses.
type hand struct {
	*session
	settings   *settingsFlags
	properties []string
	out        *string

	sys    *system.System
	judged []properties.Property
	*tracing.Walk
	// latest is the end of Run, from the last command on, so that showing a step does not go over them all.
	latest counterexamples.Trace
}

func (h *hand) run(operands []string) (status, error) {
	steps, err := h.prepare(operands)
	if err == nil {
		err = h.moveTo(steps)
	}
	if err != nil {
		return 0, err
	}
	h.printf("%s\n", h.Walk.Run.Assumptions())
	h.printf("Type a step's number or its words; or undo, state, trace, save, help or quit.\n")
	if len(h.Walk.Run.StepLines()) > 0 {
		h.printf("\n")
		h.writeSteps()
	}
	h.writeViolations(0)
	h.writeChoices()
	if err := h.converse(); err != nil {
		return 0, err
	}
	if len(h.Violations) > 0 {
		return exitViolated, nil
	}
	return exitOK, nil
}

// prepare settles what runs, and returns the steps to start after.
func (h *hand) prepare(operands []string) (steps []system.Step, err error) {
	var trace *counterexamples.Trace
	var script tracing.Script
	if slices.Contains(operands, "-") {
		return nil, errors.New("step reads its commands from standard input, so the trace must be in a file")
	} else if len(operands) > 0 {
		if trace, script, err = h.readRun(operands[0]); err != nil {
			return nil, err
		}
	}
	if trace != nil {
		script = tracing.ScriptOf(trace)
		h.sys, err = h.savedSystem(trace)
	} else {
		h.sys, err = h.settings.system()
	}
	if err != nil {
		return nil, err
	}
	if trace != nil && h.properties == nil {
		h.judged, err = tracing.Judges(trace, h.sys.Protocol())
	} else {
		h.judged, err = properties.Select(h.sys.Protocol(), h.properties...)
	}
	if err = cmp.Or(err, h.settings.checkPrompts(h.judged)); err != nil {
		return nil, err
	}
	return system.Guard(h.ctx, h.sys, func(context.Context) ([]system.Step, error) {
		steps, err := script.Follow(h.sys)
		if errors.As(err, new(*system.Mistake)) && len(steps) == script.Len()-1 {
			return steps, nil // just before the mistake is the place to look around
		}
		return steps, err
	})
}

func (h *hand) savedSystem(trace *counterexamples.Trace) (*system.System, error) {
	fixed := slices.DeleteFunc(slices.Clone(settingNames), func(name string) bool { return name == "proto" })
	p, err := h.settings.protocolOf(trace)
	if err = cmp.Or(refuse(h.settings.flags, "on a saved trace, which has its own settings", fixed...), err); err != nil {
		return nil, err
	}
	return tracing.SystemOf(h.ctx, trace, p)
}

// moveTo takes the steps from the start. If it fails, the run stays as it was.
func (h *hand) moveTo(steps []system.Step) error {
	walk, err := tracing.NewWalk(h.ctx, h.sys, h.judged, steps)
	if err == nil {
		h.Walk, h.latest = walk, *walk.Run
	}
	return err
}

func (h *hand) advance(step system.Step) error {
	walk, err := h.Take(h.ctx, step)
	if err == nil {
		h.latest.Nodes, h.latest.Steps = h.latest.Final(), walk.Run.Steps[len(h.Steps):]
		h.Walk = walk
	}
	return err
}

// converse forgives a slip at a terminal. In a script it is an error, as every
// later number would then mean another step.
func (h *hand) converse() error {
	input := h.stdin
	_, interactive := terminalWidth(input)
	if !interactive {
		input = textfile.NewReader(input)
	}
	lines := bufio.NewScanner(input)
	for h.stdout.err == nil {
		if interactive {
			h.printf("> ")
		}
		line, err := await(h.ctx, func() (string, error) { return readLine(lines) })
		if err != nil && interactive {
			h.printf("\n")
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		if !interactive {
			h.printf("> %s\n", printable.Line(line))
		}
		if err := h.obey(line); errors.Is(err, io.EOF) {
			break
		} else if err != nil && (!interactive || h.ctx.Err() != nil) {
			return err
		} else if err != nil {
			h.complain(err)
		}
	}
	return nil
}

func readLine(lines *bufio.Scanner) (string, error) {
	if lines.Scan() {
		return strings.TrimSpace(lines.Text()), nil
	} else if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return "", errors.New("a line of the input is longer than the limit of 64 KiB")
	}
	return "", cmp.Or(lines.Err(), io.EOF)
}

var stepVerbs = []string{"undo", "state", "trace", "next", "save", "help", "quit"}

// obey returns io.EOF for quit.
func (h *hand) obey(line string) error {
	words := strings.Fields(strings.ToLower(line))
	if words[0] == "undo" {
		return h.undo(strings.Join(words[1:], " "))
	}
	if len(words) > 1 && slices.Contains(stepVerbs, words[0]) {
		return fmt.Errorf("%s takes nothing after it", words[0])
	}
	switch words[0] {
	case "state":
		h.writeState()
	case "trace":
		h.writeSteps()
	case "next":
		h.writeChoices()
	case "save":
		return h.save()
	case "help", "?":
		h.printf("%s\n", stepHelp)
	case "quit", "exit", "q":
		return io.EOF
	default:
		if len(words) == 1 && !strings.ContainsAny(line, "0123456789") {
			return suggest.Unknown("command", line, stepVerbs)
		}
		return h.take(line)
	}
	return nil
}

func (h *hand) take(line string) (err error) {
	choices := h.choices()
	var step system.Step
	switch number, notNumber := strconv.Atoi(line); {
	case h.World == nil, len(choices) == 0 && notNumber == nil:
		return errors.New("nothing more can happen; undo goes back")
	case len(h.Steps) == counterexamples.MaxSteps:
		return fmt.Errorf("a trace has at most %d steps", counterexamples.MaxSteps)
	case notNumber != nil:
		step, err = tracing.Match(h.World, line, judgesFIFO(h.judged))
	case number < 1 || number > len(choices):
		return fmt.Errorf("there is no step %d: choose from 1 to %d", number, len(choices))
	default:
		step = choices[number-1]
	}
	if errors.Is(err, tracing.ErrAssertionHolds) {
		h.printf("Yes: %v.\n", err)
		return nil
	}
	if err == nil {
		err = h.advance(step)
	}
	if err == nil {
		h.writeLastStep()
	}
	return err
}

func (h *hand) undo(word string) error {
	count, err := strconv.Atoi(cmp.Or(word, "1"))
	switch {
	case len(h.Steps) == 0:
		return errors.New("there is no step to undo")
	case err != nil || count < 1 || count > len(h.Steps):
		return fmt.Errorf("undo takes a number from 1 to %d, not %q", len(h.Steps), word)
	}
	if err := h.moveTo(h.Steps[:len(h.Steps)-count]); err != nil {
		return err
	}
	h.writeChoices()
	return nil
}

func (h *hand) save() error {
	path, err := save(rerun{Outcome: &h.Outcome}.shown(), *h.out)
	if err == nil {
		h.writeSaved(path)
	}
	return err
}
