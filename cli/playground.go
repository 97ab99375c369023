package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dmxcheck/dmxcheck/cli/internal/playground"
)

// playground returns the program behind the page of the play command.
func (a App) playground() *playground.Program {
	program := &playground.Program{Protocols: a.Protocols, Plan: a.planSearch}
	for _, quiz := range a.Quizzes {
		for _, reading := range quiz.Readings {
			if len(reading.Checks) == 0 {
				continue
			}
			// The first check answers the question, and any others add to that.
			check := reading.Checks[0]
			program.Puzzles = append(program.Puzzles, playground.Puzzle{
				Quiz: quiz.Name, Question: quiz.Question, Reading: reading.Title, Flags: strings.Fields(check.Flags),
				IfPossible: check.IfViolated, IfImpossible: check.IfHolds,
			})
		}
	}
	return program
}

func (a App) planSearch(ctx context.Context, args []string) (playground.Search, error) {
	flags := newFlagSet()
	q := (&session{App: a, ctx: ctx, program: toolName}).questionFlags(flags)
	operands, err := parseFlags(flags, args)
	if err != nil {
		return playground.Search{}, err
	}
	if len(operands) > 0 {
		return playground.Search{}, fmt.Errorf("unexpected argument %q", operands[0])
	}
	p, options, err := q.plan()
	return playground.Search{Protocol: p, Options: options, Doubts: q.doubts}, err
}
