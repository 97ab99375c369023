package linearize

import (
	"context"
	"slices"
	"sort"
)

// maxCounters bounds the states that an anonymous lock may be in at one moment.
const maxCounters = 1000

// A change is an acquire or release of an anonymous lock, and by when it takes effect if it does.
type change struct {
	*Call
	deadline Moment
}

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
	changes    []change   // by deadline
	open       [2][]int   // by kind, the changes that have begun and will succeed, sorted
	openUnsure []int      // the unsure releases that have begun and have a deadline, sorted
	endless    [2][]*Call // by kind, the changes that have begun and have none
}

func checkAnonymous(ctx context.Context, rules Rules, calls []Call, how reading) (_ *Offence, hadChoice bool, _ error) {
	changes, hadChoice := changesOf(rules, calls, how)
	slices.SortStableFunc(changes, func(a, b change) int { return a.deadline.Compare(b.deadline) })
	byInvoke := make([]int, len(changes))
	for i := range byInvoke {
		byInvoke[i] = i
	}
	slices.SortFunc(byInvoke, func(i, j int) int { return changes[i].Invoke.Compare(changes[j].Invoke) })

	s := anonymousSearch{Rules: rules, changes: changes}
	counters := []counter{{}}
	for due := 0; due < len(changes) && changes[due].deadline != Never; due++ {
		for len(byInvoke) > 0 && !changes[due].deadline.Before(changes[byInvoke[0]].Invoke) {
			s.begin(byInvoke[0])
			byInvoke = byInvoke[1:]
		}
		list := s.listOf(changes[due])
		*list = (*list)[1:]
		var next []counter
		for _, c := range counters {
			next = s.settle(next, c, due)
		}
		switch {
		case ctx.Err() != nil:
			return nil, hadChoice, context.Cause(ctx)
		case len(next) > maxCounters:
			return nil, hadChoice, ErrTooManyOrders
		case len(next) == 0:
			return counters[0].refusal(changes[due].Call), hadChoice, nil
		}
		counters = next
	}
	return nil, hadChoice, nil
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

// changesOf gives acquires and releases their deadlines. A release of unknown outcome must not free a hold that its
// process takes afterwards, so it has until that acquire begins. One that failed can only end its own process's hold.
func changesOf(rules Rules, calls []Call, how reading) (changes []change, hadChoice bool) {
	nextGrant := earliestGrants(calls)
	held := map[int][]*Call{}  // by process, the acquires that it has not tried to release
	pending := map[int][]int{} // by process, its changes that wait for a deadline
	for i := range calls {
		c := &calls[i]
		own := held[c.Process]
		switch {
		case c.Kind == Acquire && !c.Unsure:
			for _, i := range pending[c.Process] {
				release := &changes[i]
				release.deadline = Moment{c.Invoke.Time, c.Invoke.Order - 1}
				widest := later(release.Invoke, rules.latest(release.deadline))
				hadChoice = hadChoice || widest != release.deadline
				if how == lenient {
					release.deadline = widest
				}
			}
			delete(pending, c.Process)
			held[c.Process] = append(own, c)
		case c.Kind == Release && c.Return == Never:
			pending[c.Process] = append(pending[c.Process], len(changes))
		case c.Kind == Release:
			if len(own) > 0 {
				held[c.Process] = own[:len(own)-1]
			}
			bystander := len(own) == 0 ||
				rules.Permits == 1 && rules.latest(nextGrant(rules.latest(top(own).Return))).Before(c.Invoke)
			if c.Unsure && bystander {
				continue
			}
		case c.Kind != Acquire:
			continue
		}
		changes = append(changes, change{c, rules.latest(c.Return)})
	}
	return slices.DeleteFunc(changes, func(c change) bool { return c.deadline.Before(c.Invoke) }), hadChoice
}

// earliestGrants returns a function that says by when an acquire that began after a moment had succeeded.
func earliestGrants(calls []Call) func(Moment) Moment {
	earliest := make([]Moment, len(calls)+1)
	earliest[len(calls)] = Never
	for i, c := range slices.Backward(calls) {
		earliest[i] = earliest[i+1]
		if c.Kind == Acquire {
			earliest[i] = earlier(earliest[i], c.Return)
		}
	}
	return func(after Moment) Moment {
		return earliest[sort.Search(len(calls), func(i int) bool { return after.Before(calls[i].Invoke) })]
	}
}
