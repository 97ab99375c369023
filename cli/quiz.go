package cli

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/printable"
)

// A Quiz is a question that checks settle, under each way of reading it.
type Quiz struct {
	Name, Question string
	Readings       []Reading
}

// A Reading is one set of assumptions, and the checks that answer under it.
type Reading struct {
	Title  string
	Checks []Check
}

// A Check is one search, and what each outcome would mean. Only the sentence that
// the search bears out is printed, so the words cannot outlive a change of verdict.
type Check struct {
	// Flags, separated by spaces, are the main command's settings, and -props or -find.
	Flags string
	// IfHolds is said if every property holds, and IfViolated if any is violated.
	IfHolds, IfViolated string
	// ShowTrace prints the steps of a violation.
	ShowTrace bool
}

func quizCommand() command {
	return command{
		name: "quiz", operands: "[NAME]", summary: "settle a quiz question under each reading",
		details: "Without a name, every quiz is settled. The answers are computed on each run.",
		offered: func(a App) bool { return len(a.Quizzes) > 0 },
		define: func(s *session, flags *flag.FlagSet) action {
			limits := limitFlags(flags)
			return func(names []string) (status, error) { return s.quiz(names, limits) }
		},
	}
}

func (s *session) quiz(names []string, l *limits) (worst status, err error) {
	chosen, err := namedOrAll("quiz", names, s.Quizzes, func(q Quiz) string { return q.Name })
	if err != nil {
		return 0, err
	}
	ctx, cancel := within(s.ctx, l.timeout)
	defer cancel()
	for i, q := range chosen {
		if i > 0 {
			s.printDivider()
		}
		s.paragraph("Question: ", q.Question)
		for _, reading := range q.Readings {
			s.printf("\n%s\n", printable.Line(reading.Title))
			for _, c := range reading.Checks {
				report, err := s.ask(ctx, c.Flags, l)
				if err != nil {
					return 0, err
				}
				s.writeAnswer(c, report)
				if report.Has(explore.Incomplete) {
					worst = exitStopped
				}
				if ctx.Err() != nil {
					return exitStopped, nil
				}
			}
		}
	}
	return worst, nil
}

// ask runs the search that the main command would, given these flags.
func (s *session) ask(ctx context.Context, line string, l *limits) (*explore.Report, error) {
	flags := newFlagSet()
	q := s.questionFlags(flags)
	if err := parseLine(flags, line); err != nil {
		return nil, err
	}
	p, options, err := q.plan()
	if err != nil {
		return nil, err
	}
	report, err := s.search(ctx, p, append(options, l.options()...)...)
	if err == nil {
		q.warnOfSlips(report)
	}
	return report, err
}

// parseLine reads flags that are separated by spaces.
func parseLine(flags *flag.FlagSet, line string) error {
	operands, err := parseFlags(flags, strings.Fields(line))
	if err == nil && len(operands) > 0 {
		err = fmt.Errorf("unexpected argument %q in %q", operands[0], line)
	}
	return err
}

func (s *session) writeAnswer(c Check, report *explore.Report) {
	const margin = "    "
	answer := "Not settled."
	if report.Has(explore.Violated) {
		answer = c.IfViolated
	} else if !slices.ContainsFunc(report.Results, func(r explore.Result) bool { return r.Verdict != explore.Holds }) {
		answer = c.IfHolds
	}
	s.printf("\n")
	s.paragraph("  ", answer)
	s.printf("%s%s\n", margin, report.Assumptions())
	for _, warning := range report.Warnings {
		s.paragraph(margin+"warning: ", warning)
	}
	for _, r := range report.Results {
		s.paragraph(margin, evidence(r, len(report.Results) > 1, len(report.Settings.Rounds) == 0))
	}
	s.printf("%s$ %s\n", margin, s.commandLine(strings.Fields(c.Flags)...))
	for _, r := range report.Results {
		if c.ShowTrace && r.Trace != nil {
			s.printf("\n")
			for _, line := range r.Trace.StepLines() {
				s.printf("  %s\n", line)
			}
			for _, sentence := range r.Trace.Explanation {
				s.paragraph(margin, sentence)
			}
		}
	}
}

// evidence says what a search covered, or what it found.
func evidence(r explore.Result, withName, withRounds bool) (words string) {
	words = r.Evidence()
	if withRounds {
		words += " (" + r.Rounds.String() + ")"
	}
	if withName {
		words = r.Property + ": " + words
	}
	return words
}
