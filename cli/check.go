package cli

import (
	"cmp"
	"flag"
	"slices"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/properties"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

func checkCommand() command {
	return command{
		summary: "prove or refute each property",
		details: `Exit status:
  0  nothing is violated, and the search did all that it was asked
  1  a property is violated, or what -find describes can happen
  2  bad usage or input, or a mistake in the protocol's code
  3  nothing is violated so far, but a limit or Ctrl-C stopped the search`,
		define: func(s *session, flags *flag.FlagSet) action {
			c := &check{
				session: s, question: s.questionFlags(flags), mode: newModeFlags(flags),
				limits: limitFlags(flags), out: outFlag(flags),
			}
			jsonFlag(flags, &c.json)
			flags.BoolVar(&c.verbose, "v", false, "also count how often each kind of step and message is taken")
			flags.BoolVar(&c.version, "version", false, "print the release")
			return c.run
		},
	}
}

// questionFlags say what to search for, and in what.
type questionFlags struct {
	*settingsFlags
	*expressionFlags
	properties     []string
	reduce, bounds bool
}

func (s *session) questionFlags(flags *flag.FlagSet) *questionFlags {
	q := &questionFlags{
		settingsFlags:   s.settingsFlags(flags, chosenRounds),
		expressionFlags: newExpressionFlags(flags),
	}
	propsFlag(flags, &q.properties, "the `NAMES` of the properties to check, such as mutex or bounded-wait=2 "+
		"(default: those of mutex,deadlock,starvation,fifo that the protocol promises, and its invariants)")
	flags.BoolVar(
		&q.reduce,
		"reduce",
		true,
		"-reduce=false visits every state, even those that cannot change a verdict",
	)
	flags.BoolVar(&q.bounds, "bounds", true, "-bounds=false searches beyond the protocol's own bounds")
	return q
}

// plan returns the search that answers the question.
func (q *questionFlags) plan() (system.Protocol, []explore.Option, error) {
	p, settings, err := q.resolve()
	if err := cmp.Or(err, q.check(q.flags)); err != nil {
		return p, nil, err
	}
	if !q.bounds {
		p = p.WithoutBounds()
	}
	sys, chosen, err := q.pose(q.session, p, settings, q.properties)
	if err != nil {
		return p, nil, err
	}
	options := []explore.Option{explore.Settings(settings)}
	if q.properties != nil || !q.IsZero() {
		options = append(options, explore.Properties(properties.Names(chosen)...))
	}
	if !q.reduce {
		options = append(options, explore.Unreduced())
	}
	return sys.Protocol(), options, q.checkPrompts(chosen)
}

// A check is the main command.
type check struct {
	*session
	question               *questionFlags
	mode                   *modeFlags
	limits                 *limits
	out                    *string
	json, verbose, version bool
}

func (c *check) run([]string) (status, error) {
	if c.version {
		return c.printVersion(nil)
	}
	p, options, err := c.question.plan()
	if err != nil {
		return 0, err
	}
	how, err := c.mode.options()
	if err != nil {
		return 0, err
	}
	options = slices.Concat(options, how, c.limits.options())
	if c.verbose {
		options = append(options, explore.CountSteps())
	}
	ctx, cancel := within(c.ctx, c.limits.timeout)
	defer cancel()
	report, err := c.search(ctx, p, options...)
	if err != nil {
		c.showMistake(err, *c.out, c.json)
		return 0, err
	}
	var traces []*counterexamples.Trace
	for _, r := range report.Results {
		traces = append(traces, r.Trace)
	}

	found := findings{
		Report:      report,
		interrupted: c.ctx.Err() != nil,
		saved:       c.saveAll(*c.out, traces...),
		expressions: c.question.Expressions,
	}
	c.question.warnOfSlips(report)
	if c.json {
		c.writeJSON(found.asJSON())
	} else {
		c.writeReport(found)
	}
	return found.status(), nil
}

// findings are a report, and what the command line knows beside it.
type findings struct {
	*explore.Report
	interrupted bool
	// saved has the path of each trace, unless it could not be written.
	saved map[*counterexamples.Trace]string
	// expressions are those of the question, if it was one's own.
	expressions system.Expressions
}

func (f findings) status() status {
	switch {
	case f.Has(explore.Violated):
		return exitViolated
	case f.StoppedEarly() || f.interrupted:
		return exitStopped
	}
	return exitOK
}
