package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"time"

	"github.com/dustin/go-humanize"
)

// The ladders that reach climbs.
var (
	sizes  = []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 18, 20}
	rounds = []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}
)

// reach prints, for each protocol, the largest N with one round and the most
// rounds at N=3 for which mutex and deadlock both get a verdict in time.
func reach(d dmxcheck, limit time.Duration, protocols []string) error {
	if len(protocols) == 0 {
		output, err := exec.Command(d.binary, "list").Output()
		if err != nil {
			return err
		}
		protocols = regexp.MustCompile(`(?m)^\S+`).FindAllString(string(output), -1)
	}
	fmt.Println("| protocol | largest N, 1 round | most rounds, N=3 |\n|---|---|---|")
	for _, protocol := range protocols {
		widest, err := climb(d, limit, "-proto "+protocol+" -rounds 1 -n ", sizes)
		if err != nil {
			return err
		}
		deepest, err := climb(d, limit, "-proto "+protocol+" -n 3 -rounds ", rounds)
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %s | %s |\n", protocol, widest, deepest)
	}
	return nil
}

// climb tries larger and larger values of a flag. It does not try one that, if the
// time grew as it last did, would take half as long again as the limit.
func climb(d dmxcheck, limit time.Duration, flags string, ladder []int) (best string, err error) {
	best = "none"
	var last measure
	for _, value := range ladder {
		m, err := d.run(fmt.Sprintf("%s%d %s -timeout %v", flags, value, reduced, limit))
		if err != nil || !m.finished {
			return best, err
		}
		best = fmt.Sprintf("**%d**: %s states, %.1f s", value, humanize.Comma(m.states), m.seconds)
		if last.states > 0 && m.seconds*float64(m.states)/float64(last.states) > 1.5*limit.Seconds() {
			break
		}
		last = m
	}
	return best, nil
}
