package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
	"github.com/dmxcheck/dmxcheck/properties/history"
)

// A historyJob is what the flags of the history command ask for.
type historyJob struct {
	paths   []string
	format  history.Format
	options history.Options
	timeout time.Duration
	page    string
	asJSON  bool
}

func historyCommand() command {
	return command{
		name: "history", operands: "FILE...", summary: "check a real lock service's recorded history",
		details: "FILE, or - for standard input, has Jepsen events as EDN, JSON or text. Several are merged by time.",
		define: func(s *session, flags *flag.FlagSet) action {
			job := &historyJob{options: history.Options{Model: history.Owned}}
			job.lockFlags(flags)
			job.formatFlags(flags)
			jsonFlag(flags, &job.asJSON)
			textFlag(flags, &job.page, "html", "draw the offence, or the end of the history, in `FILE`")
			timeoutFlag(flags, &job.timeout)
			return func(paths []string) (status, error) {
				job.paths = paths
				return s.history(job)
			}
		},
	}
}

func (job *historyJob) lockFlags(flags *flag.FlagSet) {
	options := &job.options
	flags.Func("model", "the `KIND` of lock: owned (the default), anonymous, reentrant, fenced or reentrant,fenced",
		func(name string) (err error) {
			options.Model, err = history.ParseModel(name)
			return err
		})
	numberFlag(flags, &options.Permits, "permits", 1, 1000, "let `K` hold the lock at once (default 1)")
	durationFlag(flags, &options.TTL, "ttl", "the lease, such as 10s, of calls that state no `TIME` of their own")
	durationFlag(flags, &options.Skew, "skew", "the `TIME` by which two processes' clocks may differ (default 0)")
	flags.BoolVar(&options.FailedReleases, "failed-releases", false, "let a holder's failed release count as a release")
}

func (job *historyJob) formatFlags(flags *flag.FlagSet) {
	format := &job.format
	format.Fields = map[string]string{}
	listFlag(flags, "field", "where the file keeps a field, as `NAME=PATH`: key=value.0, fence=value.token; "+
		"time= ignores the times", func(item string) error {
		name, path, ok := strings.Cut(item, "=")
		if !ok {
			return fmt.Errorf("%q is not NAME=PATH, such as key=value.0", item)
		}
		format.Fields[name] = path
		return nil
	})
	listFlag(flags, "ignore", "skip the calls of these `OPERATIONS`, such as read,status", func(name string) error {
		format.Ignore = append(format.Ignore, strings.TrimPrefix(name, ":"))
		return nil
	})
	flags.Func("time-unit", "the `UNIT` of the file's times: ns (the default), us, ms or s", func(unit string) error {
		if !slices.Contains([]string{"ns", "us", "µs", "ms", "s"}, unit) {
			return fmt.Errorf("%q is not ns, us, ms or s", unit)
		}
		format.TimeUnit, _ = time.ParseDuration("1" + unit)
		return nil
	})
}

func (s *session) history(job *historyJob) (status, error) {
	for i, path := range job.paths {
		if s.isInput(job.page, path) {
			return 0, fmt.Errorf("-html %s would overwrite the history", job.page)
		}
		// Each hold would overlap its own copy.
		same := func(other string) bool { return other == path || s.isInput(other, path) }
		if slices.ContainsFunc(job.paths[:i], same) {
			return 0, fmt.Errorf("%s is given twice", path)
		}
	}
	ctx, cancel := within(s.ctx, job.timeout)
	defer cancel()
	result, err := s.judgeHistory(ctx, job)
	if err != nil {
		return 0, err
	}
	switch {
	case errors.Is(result.Stopped, context.DeadlineExceeded):
		result.Stopped = errors.New("the time ran out")
	case errors.Is(result.Stopped, context.Canceled):
		result.Stopped = errors.New("interrupted")
	}
	var pageErr error
	if job.page != "" {
		pageErr = savePage(ctx, result, job.page)
	}
	if pageErr != nil {
		job.page = ""
	}
	if job.asJSON {
		s.writeJSON(map[string][]historyReport{"results": {newHistoryReport(result, job)}})
	} else {
		s.writeHistoryReport(result, job)
	}
	if pageErr != nil {
		s.complain(fmt.Errorf("could not write the page: %w", pageErr))
	}
	switch {
	case result.Verdict == history.NotLinearizable:
		return exitViolated, nil
	case result.Verdict == history.Unknown:
		return exitStopped, nil
	case pageErr != nil:
		return exitBadInput, nil
	}
	return exitOK, nil
}

func (s *session) judgeHistory(ctx context.Context, job *historyJob) (history.Result, error) {
	var logs []history.Log
	for _, path := range job.paths {
		input, name, err := s.openInput(path)
		if err != nil {
			return history.Result{}, err
		}
		defer input.Close()
		logs = append(logs, history.Log{Name: name, Reader: input})
	}
	h, err := await(ctx, func() (*history.History, error) { return job.format.Read(logs...) })
	if ctx.Err() != nil {
		return history.Result{Verdict: history.Unknown, Stopped: ctx.Err()}, nil
	}
	var result history.Result
	if err == nil {
		result, err = h.Check(ctx, job.options)
	}
	if err != nil && len(logs) == 1 {
		err = fmt.Errorf("%s: %w", logs[0].Name, err)
	}
	return result, err
}

func savePage(ctx context.Context, result history.Result, path string) error {
	var page bytes.Buffer
	if err := result.WriteHTML(ctx, &page); err != nil {
		return err
	}
	return atomicfile.Write(path, page.Bytes())
}
