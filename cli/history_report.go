package cli

import (
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/properties/history"
)

// maxOverstaysShown is how many holders that outlived their leases the text report names.
const maxOverstaysShown = 3

type historyReport struct {
	Property       string             `json:"property"`
	Verdict        string             `json:"verdict"`
	Model          history.Model      `json:"model"`
	FailedReleases bool               `json:"failed_releases"`
	Permits        int                `json:"permits,omitempty"`
	TTL            int64              `json:"ttl_ns,omitempty"`
	Skew           int64              `json:"skew_ns,omitempty"`
	Operations     int                `json:"operations,omitempty"`
	Locks          int                `json:"locks,omitempty"`
	Offence        *history.Offence   `json:"offence,omitempty"`
	Overstays      []history.Overstay `json:"overstays,omitempty"`
	Notes          []string           `json:"notes,omitempty"`
	Stopped        string             `json:"stopped,omitempty"`
	Page           string             `json:"page,omitempty"`
}

func newHistoryReport(result history.Result, job *historyJob) historyReport {
	verdicts := map[history.Verdict]string{
		history.Linearizable: "holds", history.NotLinearizable: "violated", history.Unknown: "incomplete",
	}
	options := job.options
	r := historyReport{
		Property: "linearizable", Verdict: verdicts[result.Verdict],
		Model: options.Model, FailedReleases: options.FailedReleases,
		Permits: options.Permits, TTL: int64(options.TTL), Skew: int64(options.Skew),
		Operations: result.Operations, Locks: result.Locks,
		Offence: result.Offence, Overstays: result.Overstays, Notes: result.Notes, Page: job.page,
	}
	if result.Stopped != nil {
		r.Stopped = result.Stopped.Error()
	}
	return r
}

func (s *session) writeHistoryReport(result history.Result, job *historyJob) {
	if result.Offence == nil {
		s.printf("%s.\n", result.Summary())
	} else {
		s.writeOffence(result, job)
	}
	for _, note := range result.Notes {
		s.printf("%s.\n", note)
	}
	if n := len(result.Overstays); n > 0 {
		s.printf("\nHolders that outlived their leases, whose late work is safe only if fences guard it: %d.\n", n)
	}
	for _, o := range result.Overstays[:min(len(result.Overstays), maxOverstaysShown)] {
		s.printf("%s.\n  %v\n", o.Reason, o.Event)
	}
	if job.page != "" {
		s.printf("\nDrawn in %s.\n", printable.Line(job.page))
	}
}

func (s *session) writeOffence(result history.Result, job *historyJob) {
	o := result.Offence
	s.printf("%s:\n%s.\n\n", result.Summary(), o.Reason)
	for _, e := range o.Events() {
		marker := " "
		if e == o.Event {
			marker = ">"
		}
		s.printf("%s %v\n", marker, e)
	}
	releaseFailed := slices.ContainsFunc(o.Related, func(e history.Event) bool { return e.Type == "fail" })
	if o.Kind == history.DoubleGrant && releaseFailed && !job.options.FailedReleases {
		s.printf("\nThe holder's release failed. If the lock has leases, give -ttl, or else try -failed-releases.\n")
	}
	if len(job.paths) > 1 && job.options.Skew == 0 {
		s.printf("\nThis trusts the clocks of all files to agree. If they are of several hosts, give -skew.\n")
	}
	if result.Stopped != nil {
		s.printf("\nNot all was checked to its end (%v), so there may be an earlier offence.\n", result.Stopped)
	}
}
