package system

import "slices"

// auditSize is how many of its first verified calls a Stepper keeps.
const auditSize = 400

// An audited call is run again later, when a global variable that it reads may
// have changed.
type audited struct {
	call     Call
	reaction Reaction
}

func (st *Stepper) keep(c *Call, r *Reaction) {
	if len(st.audit) < auditSize {
		st.audit = append(st.audit, audited{*c, r.Clone()})
	}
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
		st.expect(&a.call, &a.reaction, nil)
		if difference := st.differs(variation{}); difference != "" {
			return st.sys.remember(a.call, notDeterministic(difference))
		}
	}
	return nil
}

// Audit is [Stepper.Audit] for the steps taken under [World.Verify].
func (w *World) Audit() error { return w.stepper.Audit() }
