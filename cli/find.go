package cli

import (
	"fmt"
	"strings"

	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/find"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// addFind makes the expression of -find the one property to check.
func (q *questionFlags) addFind(p system.Protocol, settings model.Settings) (system.Protocol, error) {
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
func (q *questionFlags) warnOfSlips(report *explore.Report) {
	if !report.Has(explore.Violated) {
		report.Warnings = append(report.Warnings, q.doubts...)
	}
}
