package linearize

import (
	"context"
	"slices"
)

// maxCounters bounds the states that an anonymous lock may be in at one moment.
const maxCounters = 1000

// A counter is a state that an anonymous lock may be in.
type counter struct {
	holders     []*Call // the acquires not yet released; which of them a release ends matters only to a report
	early       []int   // open changes that succeeded and have already taken effect, sorted
	earlyUnsure []int   // the same, of unsure ones
	spent       [2]int  // by kind, how many changes without a deadline have taken effect
}

// An anonymousSearch goes through the deadlines and keeps every counter that is possible.
//
// Any linearization can be rearranged so that a change takes effect at its deadline, or else just before another's
// to make room for it. Among changes of one sort, the one that is due first can be the one that makes room.
type anonymousSearch struct {
	Rules
	keep    int  // how many counters to go on with, or zero for all
	dropped bool // some were not kept

	changes    []change   // by deadline
	open       [2][]int   // by kind, the changes that have begun and will succeed, sorted
	openUnsure []int      // the unsure releases that have begun and have a deadline, sorted
	endless    [2][]*Call // by kind, the changes that have begun and have none
}

// run returns the offence, if there is one, and the number of its change.
func (s *anonymousSearch) run(ctx context.Context) (*Offence, int, error) {
	byInvoke := make([]int, len(s.changes))
	for i := range byInvoke {
		byInvoke[i] = i
	}
	slices.SortFunc(byInvoke, func(i, j int) int { return s.changes[i].Invoke.Compare(s.changes[j].Invoke) })
	counters := []counter{{}}
	for i, due := range s.changes {
		if due.deadline == Never {
			break
		}
		for len(byInvoke) > 0 && !due.deadline.Before(s.changes[byInvoke[0]].Invoke) {
			s.begin(byInvoke[0])
			byInvoke = byInvoke[1:]
		}
		list := s.listOf(due)
		*list = (*list)[1:]
		var next []counter
		for _, c := range counters {
			next = s.settle(next, c, i)
		}
		switch {
		case ctx.Err() != nil:
			return nil, 0, context.Cause(ctx)
		case len(next) > maxCounters:
			return nil, 0, ErrTooManyOrders
		case len(next) == 0:
			return counters[0].refusal(due.Call), i, nil
		case s.keep > 0 && len(next) > s.keep:
			slices.SortStableFunc(next, func(c, d counter) int { return c.oddness() - d.oddness() })
			next, s.dropped = next[:s.keep], true
		}
		counters = next
	}
	return nil, 0, nil
}

// oddness counts the changes that took effect out of turn.
func (c counter) oddness() int {
	return len(c.early) + len(c.earlyUnsure) + c.spent[Acquire] + c.spent[Release]
}

func (s *anonymousSearch) listOf(c change) *[]int {
	if c.Unsure {
		return &s.openUnsure
	}
	return &s.open[c.Kind]
}

func (s *anonymousSearch) begin(i int) {
	c := s.changes[i]
	if c.deadline == Never {
		s.endless[c.Kind] = append(s.endless[c.Kind], c.Call)
		return
	}
	list := s.listOf(c)
	place, _ := slices.BinarySearch(*list, i)
	*list = slices.Insert(*list, place, i)
}

// settle adds to counters what c can have become by the deadline of change number due.
func (s *anonymousSearch) settle(counters []counter, c counter, due int) []counter {
	call := s.changes[due].Call
	switch {
	case len(c.early) > 0 && c.early[0] == due:
		c.early = c.early[1:]
		return addCounter(counters, c)
	case len(c.earlyUnsure) > 0 && c.earlyUnsure[0] == due:
		c.earlyUnsure = c.earlyUnsure[1:]
		return addCounter(counters, c)
	case call.Unsure:
		counters = addCounter(counters, c)
	}
	if call.Kind == Acquire && len(c.holders) < s.Permits || call.Kind == Release && len(c.holders) > 0 {
		return addCounter(counters, c.after(call))
	}
	for _, ready := range s.makeRoom(c, call) {
		counters = addCounter(counters, ready.after(call))
	}
	return counters
}

// makeRoom returns the ways in which a change of the other kind can go before call.
func (s *anonymousSearch) makeRoom(c counter, call *Call) (ways []counter) {
	other := Acquire
	if call.Kind == Acquire {
		other = Release
	}
	if i, ok := firstUnused(s.open[other], c.early); ok {
		way := c.after(s.changes[i].Call)
		way.early = withMember(c.early, i)
		ways = append(ways, way)
	}
	if i, ok := firstUnused(s.openUnsure, c.earlyUnsure); ok && other == Release {
		way := c.after(s.changes[i].Call)
		way.earlyUnsure = withMember(c.earlyUnsure, i)
		ways = append(ways, way)
	}
	// A change without a deadline will do as well later, so it is saved while another would do now.
	if len(ways) == 0 && !call.Unsure && c.spent[other] < len(s.endless[other]) {
		way := c.after(s.endless[other][c.spent[other]])
		way.spent[other]++
		ways = append(ways, way)
	}
	return ways
}

func firstUnused(open, used []int) (int, bool) {
	for _, i := range open {
		if _, found := slices.BinarySearch(used, i); !found {
			return i, true
		}
	}
	return 0, false
}

func withMember(set []int, i int) []int {
	place, _ := slices.BinarySearch(set, i)
	return slices.Concat(set[:place], []int{i}, set[place:])
}

func (c counter) after(call *Call) counter {
	if call.Kind == Acquire {
		c.holders = append(slices.Clip(c.holders), call)
		return c
	}
	own := max(slices.IndexFunc(c.holders, func(h *Call) bool { return h.Process == call.Process }), 0)
	c.holders = slices.Concat(c.holders[:own], c.holders[own+1:])
	return c
}

// covers reports whether c allows every future that d does.
func (c counter) covers(d counter) bool {
	if len(c.holders) != len(d.holders) || c.spent[Acquire] > d.spent[Acquire] || c.spent[Release] > d.spent[Release] {
		return false
	}
	_, usedMore := firstUnused(c.earlyUnsure, d.earlyUnsure)
	return !usedMore && slices.Equal(c.early, d.early)
}

// addCounter puts c among counters, and keeps only those that no other covers.
func addCounter(counters []counter, c counter) []counter {
	if slices.ContainsFunc(counters, func(d counter) bool { return d.covers(c) }) {
		return counters
	}
	return append(slices.DeleteFunc(counters, c.covers), c)
}

func (c counter) refusal(call *Call) *Offence {
	if call.Kind == Release {
		return &Offence{Call: call, Fault: NotHeld}
	}
	offence := &Offence{Call: call, Fault: Held}
	for _, holder := range c.holders {
		offence.Obstacles = append(offence.Obstacles, Obstacle{Call: holder})
	}
	return offence
}
