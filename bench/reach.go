package main

import (
	"fmt"
	"time"
)

// sizes is the ladder that reach climbs.
var sizes = []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 20, 30, 50, 100}

var taught = []string{
	"ricart-agrawala", "lamport", "voting", "voting-rescind", "maekawa", "maekawa-rescind", "carvalho-roucairol",
	"central", "ring", "fair-ring", "raymond", "suzuki-kasami", "naimi-trehel",
}

// reach prints, for each protocol, the largest N at which mutex and deadlock both get a
// verdict in time: for any number of requests, and for one from each node.
func reach(d dmxcheck, limit time.Duration, protocols []string) error {
	if len(protocols) == 0 {
		protocols = taught
	}
	fmt.Println("| protocol | any number of requests | further, with one round |\n|---|---|---|")
	for _, protocol := range protocols {
		unbounded, rest, err := climb(d, limit, "-proto "+protocol+" -rounds inf", sizes)
		if err != nil {
			return err
		}
		once, _, err := climb(d, limit, "-proto "+protocol+" -rounds 1", rest)
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %s | %s |\n", protocol, unbounded, once)
	}
	return nil
}

// climb tries larger and larger N, and also returns those that it did not settle. It does
// not try one that, if the time grew as it last did, would take twice the limit.
func climb(d dmxcheck, limit time.Duration, flags string, ladder []int) (best string, rest []int, err error) {
	var last measure
	for rest = ladder; len(rest) > 0; {
		m, err := d.run(fmt.Sprintf("%s -n %d %s -timeout %v", flags, rest[0], reduced, limit))
		if err != nil || !m.finished {
			return best, rest, err
		}
		best = fmt.Sprintf("**N=%d**, %.1f s", rest[0], m.seconds)
		rest = rest[1:]
		if last.finished && m.seconds*m.seconds/last.seconds > 2*limit.Seconds() {
			break
		}
		last = m
	}
	return best, rest, nil
}
