package cli

import (
	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
)

// The names in these types are promises to scripts.

type rerunJSON struct {
	Version  string            `json:"version"`
	Protocol string            `json:"protocol"`
	Options  map[string]string `json:"options,omitempty"`
	Settings model.Settings    `json:"settings"`
	expressionsJSON
	// Steps is how many were taken, and Stuck why the next could not be.
	Steps    int               `json:"steps"`
	Stuck    string            `json:"stuck,omitempty"`
	Mistake  string            `json:"mistake,omitempty"`
	Warnings []string          `json:"warnings"`
	Results  []rerunResultJSON `json:"results"`
}

type rerunResultJSON struct {
	Property    string          `json:"property"`
	Verdict     explore.Verdict `json:"verdict"`
	Steps       *int            `json:"steps,omitempty"`
	Cycle       int             `json:"cycle,omitempty"`
	Explanation []string        `json:"explanation,omitempty"`
}

// asJSON never says that a property holds, since one run proves nothing.
func (r rerun) asJSON() rerunJSON {
	report := rerunJSON{
		Version: version.Number, Protocol: r.Run.Protocol, Options: r.Run.Options, Settings: r.Run.Settings,
		Steps: len(r.Run.Steps), Warnings: append([]string{}, r.warnings()...),
	}
	if r.Stuck != nil {
		report.Stuck = r.Stuck.Error()
	}
	if mistake := r.violation(counterexamples.Mistake); mistake != nil {
		report.Mistake = mistake.Explanation[0]
	}
	for _, p := range r.judged {
		if p.Rule != nil && !p.Rule.IsZero() {
			report.expressionsJSON = expressionsJSON(p.Rule.Expressions)
		}
		result := rerunResultJSON{Property: p.Name, Verdict: explore.NotFound}
		if t := r.violation(p.Name); t != nil {
			result = rerunResultJSON{p.Name, explore.Violated, new(len(t.Steps)), t.Cycle, t.Explanation}
		} else if r.Stuck != nil || report.Mistake != "" || r.Prompted > 0 && !p.KnowsPrompts() {
			result.Verdict = explore.Incomplete
		}
		report.Results = append(report.Results, result)
	}
	return report
}
