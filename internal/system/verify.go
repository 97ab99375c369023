package system

import (
	"bytes"
	"fmt"
)

// A verifier is what a [Stepper] keeps in order to run steps again.
type verifier struct {
	verified int
	audit    []audited
	// second runs of a step have a Stepper of their own, in which probing is set.
	again   *Stepper
	probing bool

	first, second []byte
	stamps        []int
}

// probe returns the Stepper for second runs, which leave the first one's reaction alone.
func (st *Stepper) probe() *Stepper {
	if st.again == nil {
		st.again = st.sys.NewStepper()
		st.again.probing = true
	}
	return st.again
}

// Verify is React, repeated to see that the outcome is always the same.
func (st *Stepper) Verify(c Call) (Reaction, error) {
	r, err := st.React(c)
	if err != nil {
		return Reaction{}, err
	}
	// Ranging over a small map gives the same order seven times in eight.
	repeats := 1
	st.verified++
	if st.verified <= 300 {
		repeats = 4
		if st.sys.protocol.vars.MayHoldMaps() || st.sys.protocol.messages.MayHoldMaps() {
			repeats = 48
		}
	}
	readsStamps := false
	if st.sys.watchesStamps() {
		readsStamps = !st.sameByOrder(c, r)
		repeats--
		if readsStamps {
			repeats = 48 // or else it is not deterministic
		}
	}
	for range repeats {
		if err := st.confirm(c, r); err != nil {
			return Reaction{}, err
		}
	}
	if readsStamps {
		st.sys.watch.stampsRead.Store(true)
	}
	st.keep(c, r)
	return r, nil
}

// confirm runs a call again. If the outcome is not the earlier one, that is a
// [*Mistake], and stays one for as long as the System lives.
func (st *Stepper) confirm(c Call, earlier Reaction) error {
	r, err := st.probe().React(c)
	if err == nil {
		st.first = earlier.appendKey(st.first[:0])
		st.second = r.appendKey(st.second[:0])
		if bytes.Equal(st.first, st.second) {
			return nil
		}
	}
	difference := fmt.Sprint("the second time, ", err)
	if err == nil {
		difference = describeDifference(earlier, r)
	}
	return st.sys.remember(c, "is not deterministic: "+difference+
		". A step must not depend on the order of a map, the time, random numbers or a global variable")
}
