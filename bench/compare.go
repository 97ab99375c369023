package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

var usual = []string{
	"lamport/3/4/3", "ricart-agrawala/4/1/4", "voting-rescind/3/3/2", "maekawa-rescind/4/2/4",
	"ricart-agrawala/3/6/3", "voting-rescind/4/2/2", "maekawa-rescind/4/3/3", "lamport/3/3/3",
}

// A configuration is one that the peers have a model of. The requesters are the first nodes.
type configuration struct {
	protocol                  string
	nodes, rounds, requesters int
}

func (c configuration) flags() string {
	flags := fmt.Sprintf("%s -n %d -rounds %d", c.protocol, c.nodes, c.rounds)
	if c.requesters < c.nodes {
		flags += " -requesters " + "1,2,3,4,5,6"[:2*c.requesters-1]
	}
	return flags
}

// The ways in which dmxcheck is run.
const (
	unreduced = "-props mutex,deadlock -reduce=false"
	reduced   = "-props mutex,deadlock"
	allFour   = ""
)

func compare(d dmxcheck, peers []string, runs int, names []string) error {
	if len(names) == 0 {
		names = usual
	}
	fmt.Println("| configuration | states | peer | `-reduce=false` | default | all four properties |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	for _, name := range names {
		var c configuration
		_, err := fmt.Sscan(strings.ReplaceAll(name, "/", " "), &c.protocol, &c.nodes, &c.rounds, &c.requesters)
		if err != nil || c.requesters < 1 || c.requesters > c.nodes || c.nodes > 7 {
			return fmt.Errorf("%q is not PROTO/N/ROUNDS/REQUESTERS with N up to 7", name)
		}
		all, err := interleave(d, c, peers, runs)
		if err != nil {
			return err
		}
		full, fast := median(all[unreduced]), median(all[reduced])
		four := median(all[allFour])
		for _, peer := range peers {
			p := median(all[peer])
			if p.states != full.states || !full.holds || !fast.holds || !four.finished {
				return fmt.Errorf("%s: %s has %d states; dmxcheck has %+v, and reduced %+v",
					name, peer, p.states, full, fast)
			}
			versus := func(m measure) string {
				return fmt.Sprintf("**%.1f×**, %.2f s, %.0f MB", p.seconds/m.seconds, m.seconds, m.megabytes)
			}
			fmt.Printf("| `%s` | %s | %s %.1f s, %.0f MB | %s | %s | %.2f s |\n",
				c.flags(), humanize.Comma(p.states), peer, p.seconds, p.megabytes,
				versus(full), versus(fast), four.seconds)
		}
	}
	return nil
}

// interleave runs every checker in turn, so that a slow spell hits them all alike.
func interleave(d dmxcheck, c configuration, peers []string, runs int) (map[string][]measure, error) {
	all := map[string][]measure{}
	for range runs {
		for _, peer := range peers {
			m, err := runPeer(peer, c)
			if err != nil {
				return nil, err
			}
			all[peer] = append(all[peer], m)
		}
		for _, way := range []string{unreduced, reduced, allFour} {
			m, err := d.run("-proto " + c.flags() + " " + way)
			if err != nil {
				return nil, err
			}
			all[way] = append(all[way], m)
		}
	}
	return all, nil
}
