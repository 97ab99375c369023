//go:build !js

package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/cli/internal/timing"
	"github.com/dmxcheck/dmxcheck/internal/system"
)

const (
	defaultRunRounds = 1000
	defaultRunBudget = time.Second
	mostRunRounds    = 100_000
	// defaultRunRows is about how many numbers of requesters are tried.
	defaultRunRows = 10
)

// A runJob is the flags of the run command.
type runJob struct {
	*session
	flags      *flag.FlagSet
	settings   *settingsFlags
	names      []string
	concurrent []int
	load       timing.Load
	transport  *string
	timeout    time.Duration

	format, out   *string
	asJSON        bool
	file, logFile string

	// These come from resolve. Only TCP needs the executable.
	systems    []*system.System
	executable string
}

func (s *session) runFlags(flags *flag.FlagSet) *runJob {
	j := &runJob{session: s, flags: flags, settings: s.settingsFlags(newFlagSet(), "")}
	j.settings.offer(flags, "opt", "n")
	listFlag(flags, "proto", "the `NAMES` of the protocols, as in lamport,ring; or all", func(name string) error {
		j.names = append(j.names, name)
		return nil
	})
	j.load = timing.Load{Rounds: defaultRunRounds, Timers: map[string]time.Duration{}}
	numberFlag(flags, &j.load.Rounds, "rounds", 1, mostRunRounds, fmt.Sprintf(
		"each requester takes the lock `R` times (default: %d, or as many as fit in %v)",
		defaultRunRounds, defaultRunBudget))
	listFlag(flags, "concurrent",
		"make a run for each of these `COUNTS` of requesters, as in 1,5,10 (default: from 1 to N)", j.addCount)
	j.transport = choiceFlag(flags, "transport",
		"the `KIND` of transport: memory (the default), or tcp with a process for each node", "memory", "tcp")
	durationFlag(flags, &j.load.Latency, "latency", "in memory, each message takes this `TIME`, as in 1ms")
	durationFlag(flags, &j.load.Hold, "hold", "each holder stays inside for this `TIME` (default 0)")
	listFlag(flags, "timer", "give a timer that has no duration one, as `NAME=TIME` (default 1s)", j.addTimer)
	timeoutFlag(flags, &j.timeout)

	j.format = choiceFlag(flags, "format",
		"write the table in this `FORMAT`: text, csv, json or svg (default: by the extension of -o, or else text)",
		"text", "csv", "json", "svg")
	jsonFlag(flags, &j.asJSON)
	textFlag(flags, &j.file, "o", "also write the table to `FILE`, such as times.csv or times.svg")
	textFlag(flags, &j.logFile, "log", "log to `FILE` the first run that goes wrong, or else the last")
	j.out = outFlag(flags)
	return j
}

func (j *runJob) addCount(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return fmt.Errorf("%q is not a number of requesters", text)
	}
	j.concurrent = append(j.concurrent, count)
	return nil
}

func (j *runJob) addTimer(text string) error {
	name, value, _ := strings.Cut(text, "=")
	d, err := time.ParseDuration(value)
	if err != nil || d <= 0 {
		return fmt.Errorf("%q is not a name and a length of time, such as retry=10ms", text)
	}
	j.load.Timers[name] = d
	return nil
}

// resolve checks the flags against each other, and fills in the defaults.
func (j *runJob) resolve() error {
	if given(j.flags, "rounds") == "" {
		j.load.Budget = defaultRunBudget
	}
	for _, resolve := range []func() error{j.resolveProtocols, j.resolveCounts, j.resolveTransport, j.resolveOutput} {
		if err := resolve(); err != nil {
			return err
		}
	}
	return nil
}

func (j *runJob) resolveProtocols() error {
	if j.names == nil {
		j.names = []string{""}
	}
	if _, err := j.protocol("all"); err != nil && slices.Equal(j.names, []string{"all"}) {
		j.names = nil
		for _, p := range j.Protocols {
			j.names = append(j.names, p.About().Name)
		}
	}
	for i, name := range j.names {
		sys, err := j.system(name)
		switch {
		case err != nil:
			return err
		case slices.Contains(j.names[:i], name):
			return fmt.Errorf("-proto names %s twice", name)
		}
		j.systems = append(j.systems, sys)
	}
	if len(j.systems) > 1 {
		return refuse(j.flags, "on several protocols", "log")
	}
	return nil
}

func (j *runJob) system(name string) (*system.System, error) {
	j.settings.proto = name
	return j.settings.system()
}

func (j *runJob) nodes() int { return j.settings.settings.Nodes }

func (j *runJob) resolveCounts() error {
	if j.concurrent == nil {
		j.concurrent = []int{1, j.nodes()}
		step := (j.nodes() + defaultRunRows - 1) / defaultRunRows
		for count := step; count < j.nodes(); count += step {
			j.concurrent = append(j.concurrent, count)
		}
	}
	slices.Sort(j.concurrent)
	j.concurrent = slices.Compact(j.concurrent)
	if most := slices.Max(j.concurrent); most > j.nodes() {
		return fmt.Errorf("-concurrent %d needs more nodes than -n %d gives", most, j.nodes())
	}
	return nil
}

func (j *runJob) resolveTransport() (err error) {
	if *j.transport != "tcp" {
		return nil
	}
	if err := refuse(j.flags, "with -transport tcp", "latency"); err != nil {
		return err
	}
	// App.Run may be a small part of a program that does something else when it is started.
	if len(os.Args) < 2 || os.Args[1] != "run" {
		return errors.New("-transport tcp starts this program for each node, so its main must be cli.Main or App.Main")
	}
	j.executable, err = os.Executable()
	return err
}

var runFormatOfExtension = map[string]string{".txt": "text", ".csv": "csv", ".json": "json", ".svg": "svg"}

func (j *runJob) resolveOutput() error {
	switch {
	case j.asJSON:
		*j.format = "json"
		return cmp.Or(refuse(j.flags, "with -json", "format", "o"), checkDestination("log", j.logFile))
	case j.file != "" && given(j.flags, "format") == "":
		*j.format = runFormatOfExtension[strings.ToLower(filepath.Ext(j.file))]
	}
	switch {
	case *j.format == "":
		return fmt.Errorf("-o %s: give -format, or end the name in .txt, .csv, .json or .svg", j.file)
	case j.file != "" && filepath.Clean(j.file) == filepath.Clean(j.logFile):
		return errors.New("-o and -log name the same file")
	}
	return cmp.Or(checkDestination("o", j.file), checkDestination("log", j.logFile))
}

// checkDestination finds before the runs, and not after them, a file that cannot be made.
func checkDestination(flag, file string) error {
	if file == "-" {
		return fmt.Errorf("-%s takes the name of a file", flag)
	}
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return fmt.Errorf("-%s %s: %w", flag, file, err)
	}
	return nil
}
