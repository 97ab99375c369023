package history

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dmxcheck/dmxcheck/internal/linearize"
)

// An Offence is the end of the shortest prefix of a history that is not
// linearizable. The prefix is judged with hindsight: a call that fails later
// has not happened, and one that succeeds later may have.
type Offence struct {
	Reason string `json:"reason"` // one sentence, safe for a terminal
	Call   Event  `json:"call"`   // the invocation of the offending call
	Event  Event  `json:"event"`  // its completion, which ends the prefix

	// Holders are the completed acquires that stand in its way: the one that
	// held the lock, or got the later fence. There are several if the history
	// leaves open which, and none if a free lock was released.
	Holders []Event `json:"holders,omitempty"`
}

func (h *History) explain(rules linearize.Rules, outcome linearize.Outcome) *Offence {
	c := outcome.Offender
	o := &Offence{Call: h.events[c.Invoke], Event: h.events[c.Return]}
	obstacles := map[int]string{}
	for _, w := range outcome.Before {
		if rules.Stale(w, c) {
			obstacles[w.Last.Return] = fmt.Sprintf("with fence %d after %s had got fence %d", c.Fence, h.who(w.Last), w.Last.Fence)
		} else if w.Depth > 0 {
			obstacles[w.Last.Return] = fmt.Sprintf("while %s held it", h.who(w.Last))
		}
	}
	var clauses []string
	for _, at := range slices.Sorted(maps.Keys(obstacles)) {
		o.Holders = append(o.Holders, h.events[at])
		clauses = append(clauses, obstacles[at])
	}
	lock := "the lock"
	if o.Event.Key != "" {
		lock = "lock " + printable(o.Event.Key)
	}
	switch {
	case !c.Release:
		o.Reason = fmt.Sprintf("%s acquired %s %s", h.who(c), lock, strings.Join(slices.Compact(clauses), ", or "))
	case rules.Anonymous:
		o.Reason = fmt.Sprintf("%s released %s while it was free", h.who(c), lock)
	default:
		o.Reason = fmt.Sprintf("%s released %s without holding it", h.who(c), lock)
	}
	return o
}

func (h *History) who(c *linearize.Call) string {
	return "process " + printable(h.events[c.Invoke].Process)
}

func (h *History) describeCall(c *linearize.Call) (short, detail string) {
	start := h.events[c.Invoke]
	short, detail = h.who(c)+": "+start.F, start.String()
	if c.Optional {
		short += " (failed)"
	}
	if c.Return != linearize.Never {
		detail += "; " + h.events[c.Return].String()
	}
	if start.Key != "" {
		detail += "; lock " + printable(start.Key)
	}
	return short, detail
}

func (h *History) describeWorld(w linearize.World) string {
	switch w.Depth {
	case 0:
		return "free"
	case 1:
		return "held by " + h.who(w.Last)
	}
	return fmt.Sprintf("held %d times by %s", w.Depth, h.who(w.Last))
}
