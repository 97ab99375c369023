package timing

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/properties/history"
)

// An edge is the beginning or the end of a hold, or both if the clock did not move.
type edge struct {
	time int64
	// rank orders edges of the same time so that they make no overlap.
	rank  int
	node  model.Node
	calls []string
}

// findOverlap has porcupine judge the holds, and says in words what is wrong, if anything.
func findOverlap(ctx context.Context, holds []hold, permits int) (string, error) {
	var edges []edge
	for _, h := range holds {
		if h.Left <= h.Entered {
			edges = append(edges, edge{h.Entered, 1, h.Node, []string{"acquire", "release"}})
			continue
		}
		edges = append(edges, edge{h.Entered, 2, h.Node, []string{"acquire"}})
		edges = append(edges, edge{h.Left, 0, h.Node, []string{"release"}})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.time, b.time), a.rank-b.rank) })
	var text bytes.Buffer
	for _, e := range edges {
		for _, call := range e.calls {
			fmt.Fprintf(&text, `{"process":"%v","type":"invoke","f":%q}`+"\n", e.node, call)
			fmt.Fprintf(&text, `{"process":"%v","type":"ok","f":%q}`+"\n", e.node, call)
		}
	}
	calls, err := history.Read(&text)
	if err != nil {
		return "", err
	}
	result, err := calls.Check(ctx, history.Options{Permits: permits})
	switch {
	case err != nil || result.Verdict == history.Linearizable:
		return "", err
	case result.Verdict == history.Unknown:
		return "", fmt.Errorf("the check for overlap did not finish: %w", result.Stopped)
	}
	return result.Offence.Reason, nil
}
