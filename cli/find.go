package cli

import (
	"fmt"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// addFind makes the expression of -find the one property to check.
func (q *question) addFind(p system.Protocol, settings model.Settings) (system.Protocol, error) {
	if err := refuse(q.flags, "with -find", "props"); err != nil {
		return p, err
	}
	sys, err := system.New(p, settings)
	if err != nil {
		return p, err
	}
	q.find, q.properties = strings.TrimSpace(q.find), []string{find.Property}
	if sys, q.doubts, err = find.Add(q.session.ctx, sys, q.find); err != nil {
		return p, fmt.Errorf("-find: %w", err)
	}
	return sys.Protocol(), nil
}

// warnOfSlips adds the doubts about the expression to a report that found nothing.
func (q *question) warnOfSlips(report *explore.Report) {
	if !report.Has(explore.Violated) {
		report.Warnings = append(report.Warnings, q.doubts...)
	}
}

// writeReachability stands for the table of verdicts, where "violated" would be the wrong word.
func (s *session) writeReachability(f findings) {
	r := f.Results[0]
	effort := counted(r.States, "state")
	if f.Sample != nil {
		effort = counted(r.Runs, "random run")
	}
	answer := fmt.Sprintf("unknown with %v: not found in %s", r.Rounds, effort)
	switch r.Verdict {
	case explore.Holds:
		answer = fmt.Sprintf("unreachable with %v: proved by a complete search of %s", r.Rounds, effort)
	case explore.Violated:
		answer = fmt.Sprintf("reachable with %v: %s", r.Rounds, happens(r.Trace))
	}
	s.printf("%s\n%s\n", printable.Line(f.find), answer)
}
