package history

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"
)

// An Overstay is a holder that outlived its lease: it wrote, extended or released after the lease had run out. That
// is no fault of the service, but what the holder did meanwhile was safe only if fences guarded it.
type Overstay struct {
	Reason  string `json:"reason"`  // one sentence, safe for a terminal
	Acquire Event  `json:"acquire"` // the completion of the holder's acquire
	Event   Event  `json:"event"`   // the invocation of its first call after the lease

	// Successor is the completion of another's acquire that came between those two, if there was one.
	Successor *Event `json:"successor,omitempty"`
}

// A tenure is a hold as its client saw it. Tenures explain a history; verdicts do not rest on them.
type tenure struct {
	grant   *call
	uses    []*call // the writes, extensions and releases that its process made as holder
	release *call   // the one that ended it, if any
}

// tenures returns those of a lock, in order of invocation.
func (j judge) tenures(lock []*call) (tenures []*tenure) {
	held := map[*process][]*tenure{}
	for _, c := range lock {
		holder := c.process
		if j.lockRules.Anonymous && c.invoke.F == release && c.succeeded() && len(held[holder]) == 0 {
			holder = latestHolder(tenures, c)
		}
		own := held[holder]
		switch {
		case c.isGrant():
			if !j.lockRules.Reentrant && j.lockRules.Permits == 1 && !c.last().Shared {
				own = nil
			}
			tenures = append(tenures, &tenure{grant: c})
			held[holder] = append(own, tenures[len(tenures)-1])
		case c.invoke.F != acquire && len(own) > 0:
			t := own[len(own)-1]
			t.uses = append(t.uses, c)
			if j.lockRules.Reentrant && c.invoke.F == extend {
				for _, outer := range own[:len(own)-1] {
					outer.uses = append(outer.uses, c)
				}
			}
			if c.invoke.F == release && (!c.failed() || j.FailedReleases) {
				t.release = c
				held[holder] = own[:len(own)-1]
			}
		}
	}
	return tenures
}

// latestHolder guesses whose hold of an anonymous lock a release by another process ends.
func latestHolder(tenures []*tenure, c *call) *process {
	const recent = 100
	for _, t := range slices.Backward(tenures[max(len(tenures)-recent, 0):]) {
		if t.release == nil && t.grant.completion.position < c.completion.position {
			return t.grant.process
		}
	}
	return c.process
}

// A lease runs from a call that got it until the latest that it can have ended.
type lease struct {
	call *call
	ttl  time.Duration
}

func (l lease) end() time.Duration { return l.call.last().At + min(l.ttl, maxTime-1) }

// renewal returns the lease that c gives, or may give, to a holder that has l.
func (j judge) renewal(l lease, c *call) lease {
	if c.invoke.F != extend || c.failed() {
		return l
	}
	return lease{c, cmp.Or(j.ttl(c), l.ttl)}
}

// overstays finds the holders that acted after their leases. If the lock is sound, a grant to another shows that
// a lease was over too.
func (j judge) overstays(lock []*call, sound bool) (found []Overstay) {
	if !slices.ContainsFunc(lock, func(c *call) bool { return j.ttl(c) > 0 }) {
		return nil
	}
	tenures := j.tenures(lock)
	successorOf := j.successors(tenures)
	for _, t := range tenures {
		current := lease{t.grant, j.ttl(t.grant)}
		successor := successorOf(t.grant.completion)
		for _, c := range t.uses {
			replaced := successor != nil && successor.At+j.Skew < c.invoke.At
			if current.ttl > 0 && (c.invoke.At > current.end() || replaced && sound) {
				found = append(found, newOverstay(t, c, current, successor, replaced))
				break
			}
			current = j.renewal(current, c)
		}
	}
	return found
}

// successors returns a function that finds the next grant that excludes a given one.
func (j judge) successors(tenures []*tenure) func(grant *Event) *Event {
	var all []*Event
	for _, t := range tenures {
		all = append(all, t.grant.completion)
	}
	slices.SortFunc(all, byTime)
	exclusive := slices.DeleteFunc(slices.Clone(all), func(e *Event) bool { return e.Shared })
	return func(grant *Event) *Event {
		rivals := all
		if grant.Shared {
			rivals = exclusive
		}
		// A grant that merely returned later may have come first.
		next := sort.Search(len(rivals), func(i int) bool { return rivals[i].At > grant.At+j.Skew })
		if j.lockRules.Permits > 1 || next == len(rivals) || rivals[next].process == grant.process {
			return nil
		}
		if e := rivals[next]; e.call.invoke.At > grant.At+j.Skew || e.At > grant.call.invoke.At+j.ttl(grant.call) {
			return e
		}
		return nil
	}
}

func newOverstay(t *tenure, c *call, l lease, successor *Event, replaced bool) Overstay {
	o := Overstay{Acquire: *t.grant.completion, Event: *c.invoke}
	o.Reason = fmt.Sprintf("%v outlived its lease of %v on %s: it called %s %v after it got the lease",
		c.process, l.ttl, c.lockName(), c.invoke.F, shortened(c.invoke.At-l.call.last().At))
	if replaced {
		o.Successor = new(*successor)
		o.Reason += fmt.Sprintf(", when the lock had passed to %v", successor.process)
	}
	if c.invoke.F == write && c.failed() {
		o.Reason += ", and was refused"
	}
	return o
}
