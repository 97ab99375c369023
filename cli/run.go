//go:build !js

package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/dmxcheck/dmxcheck/cli/internal/timing"
	"github.com/dmxcheck/dmxcheck/internal/atomicfile"
	"github.com/dmxcheck/dmxcheck/internal/steplog"
	"github.com/dmxcheck/dmxcheck/internal/suggest"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

// workerVariable, in its environment, makes the run command one node of another's run.
const workerVariable = "DMXCHECK_RUN_WORKER"

func runCommand() command {
	return command{
		name: "run", summary: "really run protocols, and time them",
		details: "Each row is a run on new nodes. Porcupine checks it for overlap, and one that goes wrong\n" +
			"is saved as a trace. A run that goes well proves nothing.",
		define: func(s *session, flags *flag.FlagSet) action {
			job := s.runFlags(flags)
			return func([]string) (status, error) {
				if os.Getenv(workerVariable) != "" {
					return exitOK, job.serve()
				}
				if err := job.resolve(); err != nil {
					return 0, err
				}
				return job.run()
			}
		},
	}
}

// A runRow is one run of one protocol.
type runRow struct {
	protocol   string
	requesters int
	timing.Result
	// diagnosis is what the model makes of the first run of a protocol that goes wrong.
	diagnosis *diagnosis
}

func (j *runJob) run() (status, error) {
	ctx, cancel := within(j.ctx, j.timeout)
	defer cancel()
	var rows []runRow
	for _, sys := range j.systems {
		more, err := j.measure(ctx, sys)
		if err != nil {
			return 0, err
		}
		rows = append(rows, more...)
	}
	if err := errors.Join(j.writeRows(rows), j.saveLog(rows)); err != nil {
		return 0, err
	}
	j.warnOfUnusedTimers(rows)
	ended := func(outcomes ...timing.Outcome) bool {
		return slices.ContainsFunc(rows, func(r runRow) bool { return slices.Contains(outcomes, r.Outcome) })
	}
	switch {
	case ended(timing.Overlap, timing.Deadlock, timing.Failed):
		return exitViolated, nil
	case ended(timing.Hang, timing.Stopped) || len(rows) < len(j.systems)*len(j.concurrent):
		return exitStopped, nil
	}
	return exitOK, nil
}

// warnOfUnusedTimers comes after the runs, since only they tell which timers a protocol has.
func (j *runJob) warnOfUnusedTimers(rows []runRow) {
	var armed []string
	for _, row := range rows {
		armed = append(armed, row.Untimed...)
	}
	slices.Sort(armed)
	armed = slices.Compact(armed)
	for _, name := range slices.Sorted(maps.Keys(j.load.Timers)) {
		if !slices.Contains(armed, name) {
			j.complain(fmt.Errorf("-timer %s had no effect, since no run armed it without a duration:\n  %w",
				name, suggest.Unknown("timer", name, armed)))
		}
	}
}

// measure has a row for each number of requesters, up to a run that hangs or is stopped.
func (j *runJob) measure(ctx context.Context, sys *system.System) (rows []runRow, _ error) {
	diagnosed := false
	for _, requesters := range j.concurrent {
		load := j.load
		load.Requesters = requesters
		load.KeepLog = j.logFile != "" && requesters == slices.Max(j.concurrent)
		result, err := timing.Measure(ctx, sys, load, j.workerCommand())
		if err != nil && ctx.Err() != nil {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", sys.About().Name, err)
		}
		row := runRow{protocol: sys.About().Name, requesters: requesters, Result: result}
		if result.Outcome != timing.OK && result.Outcome != timing.Stopped && !diagnosed {
			row.diagnosis, diagnosed = j.diagnoseRun(ctx, sys, result.Log), true
		}
		if j.logFile == "" {
			row.Log = nil
		}
		rows = append(rows, row)
		if result.Outcome == timing.Hang || ctx.Err() != nil {
			break
		}
	}
	return rows, nil
}

// diagnoseRun puts an error into the diagnosis, so that the table is not lost with it.
func (j *runJob) diagnoseRun(ctx context.Context, sys *system.System, text []byte) *diagnosis {
	var log steplog.Log
	var d *diagnosis
	err := log.Read("the log", bytes.NewReader(text))
	if err == nil {
		d, err = diagnose(ctx, sys.Protocol(), &log, *j.out)
	}
	if err != nil {
		return &diagnosis{untraced: err}
	}
	return d
}

// saveLog writes that of the first run that went wrong, or else of the last.
func (j *runJob) saveLog(rows []runRow) error {
	if j.logFile == "" || len(rows) == 0 {
		return nil
	}
	chosen := slices.IndexFunc(rows, func(r runRow) bool { return r.Outcome != timing.OK })
	if chosen < 0 {
		chosen = len(rows) - 1
	}
	if rows[chosen].Log == nil {
		return errors.New("the runs were stopped before the one to log")
	}
	return atomicfile.Write(j.logFile, rows[chosen].Log)
}

// workerCommand starts this program again with the same arguments, so that it comes to the
// same protocols. It is nil in memory.
func (j *runJob) workerCommand() func() *exec.Cmd {
	if j.executable == "" {
		return nil
	}
	return func() *exec.Cmd {
		environment := append(os.Environ(), workerVariable+"=1")
		return &exec.Cmd{Path: j.executable, Args: os.Args, Env: environment, Stderr: os.Stderr}
	}
}

func (j *runJob) serve() error {
	// What a protocol prints must not get among the replies.
	replies := os.Stdout
	os.Stdout = os.Stderr
	return timing.Serve(j.stdin, replies, j.system)
}
