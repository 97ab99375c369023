package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A measure is one run of one checker.
type measure struct {
	seconds, megabytes float64
	states             int64
	// finished is whether every property got a verdict, and holds whether all hold.
	finished, holds bool
}

type dmxcheck struct{ binary, scratch string }

// run times the whole process. GNU time reports its memory, as it does the peers'.
func (d dmxcheck) run(flags string) (m measure, err error) {
	usage := filepath.Join(d.scratch, "usage")
	args := []string{"-q", "-f", "%M", "-o", usage, d.binary, "-json", "-out", d.scratch}
	args = append(args, strings.Fields(flags)...)
	command := exec.Command("time", args...)
	command.Stderr = os.Stderr
	start := time.Now()
	output, exit := command.Output()
	m.seconds = time.Since(start).Seconds()

	var report struct {
		Results []struct {
			Verdict string
			States  int64
		}
	}
	if json.Unmarshal(output, &report) != nil || len(report.Results) == 0 {
		return m, fmt.Errorf("dmxcheck %s: %w", flags, exit)
	}
	m.finished, m.holds = true, true
	for _, r := range report.Results {
		m.finished, m.holds = m.finished && r.Verdict != "incomplete", m.holds && r.Verdict == "holds"
		m.states = max(m.states, r.States)
	}
	kilobytes, err := os.ReadFile(usage)
	if err == nil {
		_, err = fmt.Sscan(string(kilobytes), &m.megabytes)
	}
	m.megabytes /= 1024
	return m, err
}

func runPeer(peer string, c configuration) (m measure, err error) {
	command := exec.Command("bench/peers/run", peer, c.protocol,
		fmt.Sprint(c.nodes), fmt.Sprint(c.rounds), fmt.Sprint(c.requesters))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return m, fmt.Errorf("%s on %s: %w", peer, c.flags(), err)
	}
	var unused float64
	_, err = fmt.Sscanf(string(output), "peer="+peer+" states=%d transitions=%g build_s=%g run_s=%g peak_mb=%g",
		&m.states, &unused, &unused, &m.seconds, &m.megabytes)
	return m, err
}

// median takes time and memory each by itself.
func median(runs []measure) measure {
	middle := func(of func(measure) float64) float64 {
		var values []float64
		for _, m := range runs {
			values = append(values, of(m))
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	m := runs[0]
	m.seconds = middle(func(m measure) float64 { return m.seconds })
	m.megabytes = middle(func(m measure) float64 { return m.megabytes })
	return m
}
