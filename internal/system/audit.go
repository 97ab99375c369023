package system

import (
	"slices"
	"time"
)

// auditSize is how many of its first verified calls a Stepper keeps.
const auditSize = 400

// An audited call is run again later, when a global variable that it reads may
// have changed.
type audited struct {
	call     Call
	reaction Reaction
	// notBefore, unless zero, is when a reading of the time in whole seconds would differ.
	notBefore time.Time
}

func (st *Stepper) keep(c *Call, r *Reaction) {
	if len(st.audit) >= auditSize {
		return
	}
	a := audited{call: *c, reaction: r.Clone()}
	now := time.Now()
	if r.mayHoldUnixTime(now) {
		a.notBefore = now.Truncate(time.Second).Add(time.Second)
	}
	st.audit = append(st.audit, a)
}

// mayHoldUnixTime reports whether a number in the reaction is within a day of now, in seconds.
// A whole search can end before such a reading changes, and no lease would ever run out in it.
func (r *Reaction) mayHoldUnixTime(now time.Time) bool {
	const day = 24 * 60 * 60
	seconds := float64(now.Unix())
	holdsOne := func(v Value) bool { return v.at != nil && v.shape.HasNumberBetween(v.at, seconds-day, seconds+day) }
	for i, m := range r.Sends {
		if (i == 0 || m.Body != r.Sends[i-1].Body) && holdsOne(m.Body) {
			return true
		}
	}
	return holdsOne(r.Local.Vars)
}

// Audit runs the first calls of [Stepper.Verify] again. One that now behaves
// differently, because it reads a global variable or the time, is a [*Mistake] from
// here on.
func (st *Stepper) Audit() error {
	// That spoils all later steps, even if no run takes the step that did it.
	if mistake := st.sys.watchdog.sideEffect.Load(); mistake != nil {
		return mistake
	}
	for _, a := range slices.Backward(st.audit) {
		time.Sleep(time.Until(a.notBefore))
		st.expect(&a.call, &a.reaction, nil)
		if difference := st.differs(variation{}); difference != "" {
			return st.sys.remember(a.call, notDeterministic(difference))
		}
	}
	return nil
}

// Audit is [Stepper.Audit] for the steps taken under [World.Verify].
func (w *World) Audit() error { return w.stepper.Audit() }
