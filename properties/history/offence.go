package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/linearize"
)

// An Offence is the first call to return that cannot be explained. It is judged with hindsight: a call that fails
// later has not happened, and a hold that is released or extended later has lasted until then.
type Offence struct {
	Kind   OffenceKind `json:"kind"`
	Reason string      `json:"reason"` // one sentence, safe for a terminal
	Call   Event       `json:"call"`   // the invocation of the offending call
	Event  Event       `json:"event"`  // its completion

	// Holders are the completed calls that stand in its way: the acquires that held the lock, or the acquire or
	// write that had the higher fence. There are none if a free lock was released.
	Holders []Event `json:"holders,omitempty"`
	// Related are other events that explain it, such as a holder's extension, or its release that failed.
	Related []Event `json:"related,omitempty"`
}

// An OffenceKind says what went wrong.
type OffenceKind string

// The kinds of offence. The last is the fault of the resource behind the lock, and the others that of the lock.
const (
	DoubleGrant      OffenceKind = "double-grant"       // granted while it was held, without a lease
	GrantInsideLease OffenceKind = "grant-inside-lease" // granted while a lease was valid
	StaleFence       OffenceKind = "stale-fence"        // granted with a fence that had not grown
	NotHeld          OffenceKind = "not-held"           // released or extended by one that did not hold it
	StaleWrite       OffenceKind = "stale-write"        // a write was accepted after one with a higher fence
)

// maxNamed is how many holders a sentence names.
const maxNamed = 4

// Events returns all the events of the offence, in the order in which they happened.
func (o *Offence) Events() []Event {
	all := slices.Concat([]Event{o.Call, o.Event}, o.Holders, o.Related)
	slices.SortFunc(all, func(a, b Event) int { return a.position - b.position })
	return slices.CompactFunc(all, func(a, b Event) bool { return a.position == b.position })
}

func (j judge) explain(lock []*call, found *linearize.Offence) *Offence {
	c := lock[found.Call.ID]
	o := &Offence{Call: *c.invoke, Event: *c.last()}
	var other *call
	for _, obstacle := range found.Obstacles {
		other = lock[obstacle.Call.ID]
		o.Holders = append(o.Holders, *other.last())
	}
	switch found.Fault {
	case linearize.Held:
		j.explainGrant(o, lock, found.Obstacles)
	case linearize.StaleFence:
		o.Kind = StaleFence
		o.Reason = fmt.Sprintf("%v acquired %s with fence %d after %v had got fence %d",
			c.process, c.lockName(), found.Call.Fence, other.process, found.Obstacles[0].Call.Fence)
	case linearize.StaleWrite:
		o.Kind = StaleWrite
		o.Reason = fmt.Sprintf("a stale write was accepted: %v wrote with fence %d after %v had written with fence %d",
			c.process, found.Call.Fence, other.process, found.Obstacles[0].Call.Fence)
	case linearize.NotHeld:
		o.Kind = NotHeld
		o.Reason = fmt.Sprintf("%v %s %s without holding it", c.process, pastTense[c.invoke.F], c.lockName())
		if j.lockRules.Anonymous {
			o.Reason = fmt.Sprintf("%v released %s while it was free", c.process, c.lockName())
		}
	}
	return o
}

var pastTense = map[string]string{acquire: "acquired", release: "released", extend: "extended"}

func (j judge) explainGrant(o *Offence, lock []*call, obstacles []linearize.Obstacle) {
	var holders []string
	for _, obstacle := range obstacles[:min(len(obstacles), maxNamed)] {
		holders = append(holders, lock[obstacle.Call.ID].process.String())
		if obstacle.Lease != nil {
			o.Related = append(o.Related, *lock[obstacle.Lease.ID].last())
		}
		if attempt := nextRelease(lock, obstacle.Call.ID); attempt != nil {
			o.Related = append(o.Related, *attempt.invoke, *attempt.last())
		}
	}
	o.Related = slices.DeleteFunc(o.Related, func(e Event) bool { return e.F == acquire })
	if len(obstacles) > maxNamed {
		holders = append(holders, fmt.Sprintf("%d more", len(obstacles)-maxNamed))
	}
	c := o.Call.call
	o.Kind = DoubleGrant
	o.Reason = fmt.Sprintf("%v acquired %s while %s held it", c.process, c.lockName(), strings.Join(holders, " and "))
	if len(obstacles) == 0 || obstacles[0].Lease == nil {
		return
	}
	o.Kind = GrantInsideLease
	holder := obstacles[0]
	if o.Event.At < lock[holder.Lease.ID].invoke.At && holder.Lease.Kind == linearize.Extend {
		o.Reason += ", under a lease that the service went on to extend"
		return
	}
	left := shortened(time.Duration(holder.Expiry.Time) - o.Event.At)
	o.Reason += fmt.Sprintf(": the service granted it inside a valid lease, which had at least %v to run", left)
}

// nextRelease returns the first release that follows call number i of its process, whatever its outcome.
func nextRelease(lock []*call, i int) *call {
	for _, c := range lock[i+1:] {
		if c.process == lock[i].process && c.invoke.F == release {
			return c
		}
	}
	return nil
}
