package cli

import (
	"errors"
	"flag"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// expressionNames are those of the flags that [newExpressionFlags] declares.
var expressionNames = []string{"find", "then", "whenever", "eventually"}

// expressionFlags ask a question of one's own, in place of the properties.
type expressionFlags struct {
	system.Expressions
	// doubts are those of [find.Ask], once the question is compiled.
	doubts []string
}

func newExpressionFlags(flags *flag.FlagSet) *expressionFlags {
	e := new(expressionFlags)
	onceFlag(flags, &e.Find, "find", "instead of properties, ask whether `EXPR` can ever be true, "+
		`as in 'P1.phase == "idle" && len(P1.inbox) > 1'`)
	flags.Func("then", "with -find, ask whether `EXPR` can be true at a later step; may be repeated",
		func(text string) error {
			e.Then = append(e.Then, "")
			return setOnce(&e.Then[len(e.Then)-1], text)
		})
	onceFlag(flags, &e.Whenever, "whenever",
		"instead of properties, ask whether `EXPR` is always followed by that of -eventually, on every fair run")
	onceFlag(
		flags,
		&e.Eventually,
		"eventually",
		"the `EXPR` that must be true at the same step as that of -whenever, or later",
	)
	return e
}

// onceFlag declares an expression. A second one would silently replace the first.
func onceFlag(flags *flag.FlagSet, to *string, name, usage string) {
	flags.Func(name, usage, func(text string) error { return setOnce(to, text) })
}

func setOnce(to *string, text string) error {
	if *to != "" {
		return errors.New("it is given twice; join the expressions with && or ||, or use -then")
	}
	*to = strings.TrimSpace(text)
	if *to == "" {
		return errEmpty
	}
	return nil
}

// check refuses flags that do not make one question.
func (e *expressionFlags) check(flags *flag.FlagSet) error {
	switch {
	case e.Find == "" && len(e.Then) > 0:
		return errors.New("-then needs -find, which says what comes first")
	case (e.Whenever == "") != (e.Eventually == ""):
		return errors.New("-whenever and -eventually need each other")
	case e.Find != "" && e.Whenever != "":
		return errors.New("-find and -whenever are two questions; ask one at a time")
	case e.IsZero():
		return nil
	}
	return refuse(flags, "with -"+given(flags, "find", "whenever"), "props")
}

// pose returns the system, and what to judge in it: the question if there is one, and
// otherwise the named properties.
func (e *expressionFlags) pose(
	s *session, p system.Protocol, settings model.Settings, names []string,
) (*system.System, []properties.Property, error) {
	sys, err := system.New(p, settings)
	if err == nil && !e.IsZero() {
		names = []string{find.NameOf(e.Expressions)}
		sys, e.doubts, err = find.Ask(s.ctx, sys, e.Expressions)
	}
	if err != nil {
		return nil, nil, err
	}
	chosen, err := properties.Select(sys.Protocol(), names...)
	return sys, chosen, err
}

// warnOfSlips adds the doubts about the expressions to a report. A run that -find has
// found dispels them, but one that never gets to -eventually does not.
func (e *expressionFlags) warnOfSlips(report *explore.Report) {
	if e.Whenever != "" || !report.Has(explore.Violated) {
		report.Warnings = append(report.Warnings, e.doubts...)
	}
}
