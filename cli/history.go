package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/properties/history"
)

// A historyJob is what the flags of the history command ask for.
type historyJob struct {
	options history.Options
	timeout time.Duration
	page    string
	asJSON  bool
}

func historyCommand() command {
	return command{
		name: "history", operands: "FILE", summary: "check a real lock service's recorded history",
		details: "FILE, or - for standard input, has Jepsen events as EDN, a JSON array or JSON Lines.",
		define: func(s *session, flags *flag.FlagSet) action {
			job := historyJob{options: history.Options{Model: history.Owned}}
			flags.Func("model", "the `KIND` of lock: owned (the default), anonymous, reentrant or fenced", func(name string) (err error) {
				job.options.Model, err = history.ParseModel(name)
				return err
			})
			flags.BoolVar(&job.options.FailedReleases, "failed-releases", false, "let a release that failed count as a release")
			flags.BoolVar(&job.asJSON, "json", false, "print one JSON object")
			textFlag(flags, &job.page, "html", "write porcupine's page to `FILE`")
			timeoutFlag(flags, &job.timeout)
			return func(operands []string) (status, error) { return s.history(operands[0], job) }
		},
	}
}

func (s *session) history(path string, job historyJob) (status, error) {
	if s.isInput(job.page, path) {
		return 0, fmt.Errorf("-html %s would overwrite the history", job.page)
	}
	ctx, cancel := within(s.ctx, job.timeout)
	defer cancel()
	result, err := s.judgeHistory(ctx, path, job.options)
	if err != nil {
		return 0, err
	}
	report := newHistoryReport(result, job.options)
	var pageErr error
	if job.page != "" {
		if pageErr = savePage(ctx, result, job.page); pageErr == nil {
			report.Page = job.page
		}
	}
	if job.asJSON {
		s.writeJSON(map[string][]historyReport{"results": {report}})
	} else {
		s.writeHistoryReport(report)
	}
	if pageErr != nil {
		s.complain(fmt.Errorf("could not write the page: %w", pageErr))
	}
	switch {
	case result.Verdict == history.NotLinearizable:
		return exitViolated, nil
	case result.Verdict == history.Unknown || pageErr != nil && ctx.Err() != nil:
		return exitStopped, nil
	case pageErr != nil:
		return exitBadInput, nil
	}
	return exitOK, nil
}

func (s *session) judgeHistory(ctx context.Context, path string, options history.Options) (history.Result, error) {
	source, name := s.stdin, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return history.Result{}, err
		}
		defer file.Close()
		source, name = file, path
	}
	h, err := await(ctx, func() (*history.History, error) { return history.Read(source) })
	if ctx.Err() != nil {
		return history.Result{Verdict: history.Unknown, Stopped: ctx.Err()}, nil
	}
	var result history.Result
	if err == nil {
		result, err = h.Check(ctx, options)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", name, err)
	}
	return result, nil
}

func savePage(ctx context.Context, result history.Result, path string) error {
	var page bytes.Buffer
	if err := result.WriteHTML(ctx, &page); err != nil {
		return err
	}
	return atomicfile.Write(path, page.Bytes())
}

type historyReport struct {
	Property       string           `json:"property"`
	Verdict        string           `json:"verdict"`
	Model          history.Model    `json:"model"`
	FailedReleases bool             `json:"failed_releases"`
	Operations     int              `json:"operations,omitempty"`
	Locks          int              `json:"locks,omitempty"`
	Offence        *history.Offence `json:"offence,omitempty"`
	Stopped        string           `json:"stopped,omitempty"`
	Page           string           `json:"page,omitempty"`
}

func newHistoryReport(result history.Result, options history.Options) historyReport {
	verdicts := map[history.Verdict]string{history.Linearizable: "holds", history.NotLinearizable: "violated", history.Unknown: "incomplete"}
	r := historyReport{
		Property: "linearizable", Verdict: verdicts[result.Verdict], Model: options.Model, FailedReleases: options.FailedReleases,
		Operations: result.Operations, Locks: result.Locks, Offence: result.Offence,
	}
	switch {
	case errors.Is(result.Stopped, context.DeadlineExceeded):
		r.Stopped = "the time ran out"
	case errors.Is(result.Stopped, context.Canceled):
		r.Stopped = "interrupted"
	case result.Stopped != nil:
		r.Stopped = result.Stopped.Error()
	}
	return r
}

func (s *session) writeHistoryReport(r historyReport) {
	scope := fmt.Sprintf("model %s, operations: %d, locks: %d", r.Model, r.Operations, r.Locks)
	if r.FailedReleases {
		scope += ", failed releases may count"
	}
	switch o := r.Offence; {
	case o != nil:
		s.printf("Not linearizable (%s):\n%s.\n\n", scope, o.Reason)
		events := append([]history.Event{o.Call}, o.Holders...)
		slices.SortStableFunc(events, func(a, b history.Event) int { return cmp.Compare(a.Line, b.Line) })
		for _, e := range events {
			s.printf("  %v\n", e)
		}
		s.printf("> %v\n", o.Event)
		if r.Stopped != "" {
			s.printf("\nAnother lock was not checked to its end (%s), and may have an earlier offence.\n", r.Stopped)
		}
	case r.Stopped != "":
		s.printf("No verdict: %s.\n", r.Stopped)
	default:
		s.printf("Linearizable (%s).\n", scope)
	}
	if r.Page != "" {
		s.printf("\nDrawn in %s.\n", printable.Line(r.Page))
	}
}
