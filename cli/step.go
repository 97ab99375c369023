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
			stepper := &stepping{session: s, settings: s.settingsFlags(flags, "1"), out: outFlag(flags)}
			propsFlag(flags, &stepper.properties,
				"the `NAMES` of the properties to judge (default: those checked by default)")
			return stepper.run
		},
	}
}

// A stepping is a run whose steps a person chooses.
type stepping struct {
	*session
	settings   *settingsFlags
	properties []string
	out        *string

	sys    *system.System
	judged []properties.Property
	*tracing.Walk
	// latest is the end of Run, from the last command on,
	// so that showing a step does not go over them all.
	latest counterexamples.Trace
}

func (s *stepping) run(operands []string) (status, error) {
	steps, err := s.prepare(operands)
	if err == nil {
		err = s.moveTo(steps)
	}
	if err != nil {
		return 0, err
	}
	s.printf("%s\n", s.Walk.Run.Assumptions())
	s.printf("Type a step's number or its words; or undo, state, trace, save, help or quit.\n")
	if len(s.Walk.Run.StepLines()) > 0 {
		s.printf("\n")
		s.writeSteps()
	}
	s.writeViolations(0)
	s.writeChoices()
	if err := s.converse(); err != nil {
		return 0, err
	}
	if len(s.Violations) > 0 {
		return exitViolated, nil
	}
	return exitOK, nil
}

// prepare settles what runs, and returns the steps to start after.
func (s *stepping) prepare(operands []string) (steps []system.Step, err error) {
	var trace *counterexamples.Trace
	var script tracing.Script
	if slices.Contains(operands, "-") {
		return nil, errors.New("step reads its commands from standard input, so the trace must be in a file")
	}
	if len(operands) > 0 {
		trace, script, err = s.readRun(operands[0])
		if err != nil {
			return nil, err
		}
	}
	if trace != nil {
		script = tracing.ScriptOf(trace)
		s.sys, err = s.savedSystem(trace)
	} else {
		s.sys, err = s.settings.system()
	}
	if err != nil {
		return nil, err
	}
	if trace != nil && s.properties == nil {
		s.judged, err = tracing.Judges(trace, s.sys.Protocol())
	} else {
		s.judged, err = properties.Select(s.sys.Protocol(), s.properties...)
	}
	err = cmp.Or(err, s.settings.checkPrompts(s.judged))
	if err != nil {
		return nil, err
	}
	return system.Guard(s.ctx, s.sys, func(context.Context) ([]system.Step, error) {
		steps, err := script.Follow(s.sys)
		if errors.As(err, new(*system.Mistake)) && len(steps) == script.Len()-1 {
			return steps, nil // just before the mistake is the place to look around
		}
		return steps, err
	})
}

func (s *stepping) savedSystem(trace *counterexamples.Trace) (*system.System, error) {
	p, err := s.settings.protocolOf(trace)
	err = cmp.Or(s.settings.refuseAllBut("proto"), err)
	if err != nil {
		return nil, err
	}
	return tracing.SystemOf(s.ctx, trace, p)
}

// moveTo takes the steps from the start. If it fails, the run stays as it was.
func (s *stepping) moveTo(steps []system.Step) error {
	walk, err := tracing.NewWalk(s.ctx, s.sys, s.judged, steps)
	if err == nil {
		s.Walk, s.latest = walk, *walk.Run
	}
	return err
}

func (s *stepping) advance(step system.Step) error {
	walk, err := s.Take(s.ctx, step)
	if err == nil {
		s.latest.Nodes, s.latest.Steps = s.latest.Final(), walk.Run.Steps[len(s.Steps):]
		s.latest.Sends = tracing.InFlight(s.World)
		s.Walk = walk
	}
	return err
}

// converse forgives a slip at a terminal. In a script it is an error, as every
// later number would then mean another step.
func (s *stepping) converse() error {
	input := s.stdin
	_, interactive := terminalWidth(input)
	if !interactive {
		input = textfile.NewReader(input)
	}
	lines := bufio.NewScanner(input)
	for s.stdout.err == nil {
		if interactive {
			s.printf("> ")
		}
		line, err := await(s.ctx, func() (string, error) { return readLine(lines) })
		if err != nil && interactive {
			s.printf("\n")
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
			s.printf("> %s\n", printable.Line(line))
		}
		if err := s.obey(line); errors.Is(err, io.EOF) {
			break
		} else if err != nil && (!interactive || s.ctx.Err() != nil) {
			return err
		} else if err != nil {
			s.complain(err)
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
func (s *stepping) obey(line string) error {
	words := strings.Fields(strings.ToLower(line))
	if words[0] == "undo" {
		return s.undo(strings.Join(words[1:], " "))
	}
	if len(words) > 1 && slices.Contains(stepVerbs, words[0]) {
		return fmt.Errorf("%s takes nothing after it", words[0])
	}
	switch words[0] {
	case "state":
		s.writeState()
	case "trace":
		s.writeSteps()
	case "next":
		s.writeChoices()
	case "save":
		return s.save()
	case "help", "?":
		s.printf("%s\n", stepHelp)
	case "quit", "exit", "q":
		return io.EOF
	default:
		if len(words) == 1 && !strings.ContainsAny(line, "0123456789") {
			return suggest.Unknown("command", line, stepVerbs)
		}
		return s.take(line)
	}
	return nil
}

func (s *stepping) take(line string) (err error) {
	choices := s.choices()
	var step system.Step
	switch number, notNumber := strconv.Atoi(line); {
	case s.World == nil, len(choices) == 0 && notNumber == nil:
		return errors.New("nothing more can happen; undo goes back")
	case len(s.Steps) == counterexamples.MaxSteps:
		return fmt.Errorf("a trace has at most %d steps", counterexamples.MaxSteps)
	case notNumber != nil:
		step, err = tracing.Match(s.World, line, properties.AllowPrompts(s.judged))
	case number < 1 || number > len(choices):
		return fmt.Errorf("there is no step %d: choose from 1 to %d", number, len(choices))
	default:
		step = choices[number-1]
	}
	if errors.Is(err, tracing.ErrAssertionHolds) {
		s.printf("Yes: %v.\n", err)
		return nil
	}
	if err == nil {
		err = s.advance(step)
	}
	if err == nil {
		s.writeLastStep()
	}
	return err
}

func (s *stepping) undo(word string) error {
	count, err := strconv.Atoi(cmp.Or(word, "1"))
	switch {
	case len(s.Steps) == 0:
		return errors.New("there is no step to undo")
	case err != nil || count < 1 || count > len(s.Steps):
		return fmt.Errorf("undo takes a number from 1 to %d, not %q", len(s.Steps), word)
	}
	if err := s.moveTo(s.Steps[:len(s.Steps)-count]); err != nil {
		return err
	}
	s.writeChoices()
	return nil
}

func (s *stepping) save() error {
	path, err := save(rerun{Outcome: &s.Outcome}.shown(), *s.out)
	if err == nil {
		s.writeSaved(path)
	}
	return err
}
