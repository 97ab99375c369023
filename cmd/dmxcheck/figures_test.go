package main

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

// Each figure in docs/figures is what show draws today. DMXCHECK_UPDATE=1 draws them again.
func TestFigures(t *testing.T) {
	for _, f := range []struct{ protocol, title, flags string }{
		{"central", "A central server", "-n 2 -vars holder,queue"},
		{"ring", "A token ring", "-n 3 -requesters 1,3"},
		{"fair-ring", "A fair ring: the token carries the earliest request", "-n 3 -requesters 2,3"},
		{"lamport", "Lamport's queue", "-n 3 -requesters 1,2 -vars queue"},
		{"ricart-agrawala", "Ricart and Agrawala: P1 defers its reply", "-n 3 -requesters 1,2 -vars replied,deferred"},
		{"voting", "Voting: two of three votes are enough", "-n 3 -requesters 1,2 -vars votes,queue"},
		{"voting-rescind", "Voting with RESCIND", "-n 3 -requesters 2,1 -vars votes"},
		{"maekawa", "Maekawa's voting sets", "-n 3 -requesters 1,2 -vars votes,queue"},
		{"maekawa-rescind", "Maekawa with RESCIND", "-n 3 -requesters 1,2 -vars votes,queue"},
		{"suzuki-kasami", "Suzuki and Kasami: ask everyone for the token", "-n 3 -requesters 2,3"},
		{"raymond", "Raymond: the token travels along a tree", "-n 3 -requesters 2,3 -vars holder,queue"},
	} {
		args := []string{"show", "-proto", f.protocol, "-title", f.title, "-format", "svg", "-captions=false"}
		var figure, complaint strings.Builder
		status := app.Run(t.Context(), append(args, strings.Fields(f.flags)...), nil, &figure, &complaint)
		if status != 0 {
			t.Errorf("%s: exit status %d: %s", f.protocol, status, &complaint)
			continue
		}
		path := "../../docs/figures/" + f.protocol + ".svg"
		if update {
			if err := os.WriteFile(path, []byte(figure.String()), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		kept, err := os.ReadFile(path)
		if err != nil || strings.ReplaceAll(string(kept), "\r\n", "\n") != figure.String() {
			t.Errorf("%s is out of date (%v); run DMXCHECK_UPDATE=1 go test ./cmd/dmxcheck -run Figures", path, err)
		}
	}
}

func TestEveryProtocolHasAGoodRun(t *testing.T) {
	for _, p := range app.Protocols {
		for _, n := range []int{1, 4} {
			var run strings.Builder
			args := []string{"show", "-proto", p.About().Name, "-n", strconv.Itoa(n)}
			status := app.Run(t.Context(), args, nil, &run, &run)
			text := run.String()
			if status != 0 || strings.Count(text, "# enters") != n || strings.Count(text, " exits") != n {
				t.Errorf("%v: exit status %d:\n%s", args, status, text)
			}
		}
	}
}
