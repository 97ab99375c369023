package main

import (
	"fmt"
	"strings"
)

// The unit of time is what SPIN takes on the yardstick.
var yardstick = configuration{protocol: "ricart-agrawala", nodes: 4, rounds: 1, requesters: 4}

// textbook has proofs at the sizes that people ask for, and the most units that each may take.
var textbook = []struct {
	flags, properties string
	limit             float64
}{
	{"ricart-agrawala -n 7 -rounds inf", "mutex,deadlock,starvation,fifo", 1},
	{"ricart-agrawala -n 9 -rounds inf", "mutex,deadlock,starvation,fifo", 10},
	{"lamport -n 5 -rounds inf", "mutex,deadlock,starvation,fifo", 1},
	{"lamport -n 6 -rounds inf", "mutex,deadlock,starvation,fifo", 10},
	{"maekawa-rescind -n 7 -rounds inf", "mutex,deadlock", 0.2},
	{"maekawa-rescind -n 13 -rounds inf", "mutex,deadlock", 1},
	{"maekawa -n 13 -rounds inf", "mutex", 1},
	{"voting -n 5 -rounds 1", "mutex", 5},
	{"voting-rescind -n 5 -rounds 1", "mutex,deadlock", 1},
	{"voting-rescind -n 5 -rounds 2", "mutex,deadlock", 10},
}

// proofs times the textbook proofs against SPIN's search of a far smaller system.
func proofs(d dmxcheck, runs int) error {
	var spin []measure
	all := make([][]measure, len(textbook))
	for range runs {
		m, err := runPeer("spin", yardstick)
		if err != nil {
			return err
		}
		spin = append(spin, m)
		for i, proof := range textbook {
			m, err := d.run(fmt.Sprintf("-proto %s -props %s -max-mem 4GiB", proof.flags, proof.properties))
			if err != nil {
				return err
			}
			if !m.holds {
				return fmt.Errorf("%s is not proved", proof.flags)
			}
			all[i] = append(all[i], m)
		}
	}

	unit := median(spin).seconds
	fmt.Printf("One unit is %.1f s: SPIN on `%s`.\n\n", unit, yardstick.flags())
	fmt.Println("| arguments | proved | time | units | limit | memory |\n|---|---|--:|--:|--:|--:|")
	for i, proof := range textbook {
		m := median(all[i])
		proved := strings.ReplaceAll(proof.properties, ",", ", ")
		fmt.Printf("| `%s` | %s | %.2f s | %.3f | %g | %.0f MB |\n",
			proof.flags, proved, m.seconds, m.seconds/unit, proof.limit, m.megabytes)
	}
	return nil
}
