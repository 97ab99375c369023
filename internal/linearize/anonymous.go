package linearize

import (
	"context"
	"slices"
	"sort"
)

// likelyCounters is how many states of an anonymous lock are followed at first. Tests lower it.
var likelyCounters = 6

// A change is an acquire or release of an anonymous lock, and by when it takes effect if it does.
type change struct {
	*Call
	deadline Moment
}

// checkAnonymous follows only the likeliest states, which is enough to show a pass. To be sure of an offence it then
// follows all of them, from ever further before it.
func checkAnonymous(ctx context.Context, r Rules, calls []Call, how reading) (_ *Offence, hadChoice bool, _ error) {
	changes, hadChoice := changesOf(r, calls, how)
	slices.SortStableFunc(changes, func(a, b change) int { return a.deadline.Compare(b.deadline) })
	likely := anonymousSearch{Rules: r, changes: changes, keep: likelyCounters}
	offence, at, err := likely.run(ctx)
	if offence == nil || !likely.dropped {
		return offence, hadChoice, err
	}
	for back := likelyCounters; back < at; back *= 4 {
		recent := anonymousSearch{Rules: r, changes: forgetting(changes, at-back, at, r.Permits)}
		confirmed, _, err := recent.run(ctx)
		if err != nil {
			return nil, hadChoice, err
		}
		if confirmed != nil {
			return offence, hadChoice, nil
		}
	}
	all := anonymousSearch{Rules: r, changes: changes}
	offence, _, err = all.run(ctx)
	return offence, hadChoice, err
}

// forgetting returns the changes that bear on the deadlines from first to last, with nothing known of the time before:
// any number may hold the lock, and a change that had begun may be over.
func forgetting(changes []change, first, last, permits int) (recent []change) {
	for _, c := range changes[first:] {
		if changes[last].deadline.Before(c.Invoke) {
			continue
		}
		if !changes[first-1].deadline.Before(c.Invoke) {
			c.Call = &Call{Kind: c.Kind, Invoke: c.Invoke, Unsure: true}
			if c.Kind == Acquire {
				c.deadline = Never
			}
		}
		recent = append(recent, c)
	}
	for range permits {
		recent = append(recent, change{&Call{Kind: Acquire, Invoke: beginning, Unsure: true}, Never})
	}
	// A change that is due after the last may need one that has been left out, so it is no longer made to happen.
	for i, c := range recent {
		if changes[last].deadline.Before(c.deadline) {
			recent[i].deadline = Never
		}
	}
	slices.SortStableFunc(recent, func(a, b change) int { return a.deadline.Compare(b.deadline) })
	return recent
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
