package system

import (
	"bytes"
	"fmt"

	"github.com/dmxcheck/dmxcheck/internal/clock"
	"github.com/dmxcheck/dmxcheck/internal/plain"
)

const (
	// A Stepper repeats its first steps more often than the rest.
	earlySteps = 300
	// thorough is enough runs to see a small map's order change, as it does one time in eight.
	thorough = 48
	// spare is the usual room that slices have in a second run. In the first they have none.
	spare = 8
)

// A verifier is what a [Stepper] keeps in order to run steps again.
type verifier struct {
	verified int
	audit    []audited
	// again takes the second runs, so that the first one's reaction stays valid.
	again *Stepper

	// expected is the first run of the call being verified, and expectedKey its outcome.
	expected struct {
		call     Call
		reaction Reaction
		mistake  *Mistake
	}
	expectedKey, key, stretchedKey []byte
	stamps                         []int

	// fields are the protocol's, and digests theirs before the step.
	fields  []plain.Part
	digests []uint64
}

// A variation is how a second run differs from the first, in ways that must not matter.
type variation struct {
	spare     int
	spareOnly string
	stretched bool
}

// react is reactOnce, and whatever more runs it takes to copy faithfully.
func (st *Stepper) react() *Mistake {
	reads := clock.Reads()
	mistake := st.reactOnce()
	for st.copier.Unsure() {
		_ = st.rerun(&st.call, variation{})
		if !st.copier.Learn(&st.again.copier) {
			break
		}
		mistake = st.reactOnce()
	}
	// A step that fails may well print a stamp to say why.
	if mistake == nil && clock.Reads() != reads && st.sys.detectsStampReads() {
		st.sys.noteReads(func() { _ = st.rerun(&st.call, variation{}) })
	}
	return mistake
}

// rerun leaves the reaction in st.again.
func (st *Stepper) rerun(c *Call, v variation) *Mistake {
	if st.again == nil {
		st.again = st.sys.NewStepper()
		st.again.batch = runBatch
	}
	copier := &st.again.copier
	copier.Spare, copier.SpareOnly = v.spare, v.spareOnly
	copier.Scatter = st.copier.MapEntries > 0
	st.again.call = *c
	return st.again.reactOnce()
}

func (st *Stepper) reaction() Reaction { return Reaction{st.local, st.sends, st.actions} }

// Verify is React, repeated to see that the outcome depends on nothing that the checker does
// not keep, and that the step changes nothing but its own state.
func (st *Stepper) Verify(c Call) (Reaction, error) {
	st.call = c
	if mistake := st.verify(); mistake != nil {
		return Reaction{}, mistake
	}
	return st.reaction(), nil
}

func (st *Stepper) verify() *Mistake {
	c := &st.call
	if known := st.sys.knownMistake(c); known != nil {
		return known
	}
	st.digestOutside()
	mistake := st.react()
	if changed := st.changedOutside(); changed != nil {
		return changed
	}
	r := st.reaction()
	st.expect(c, &r, mistake)
	st.verified++
	for i := range st.repeats() {
		v := variation{spare: spareOf(i), stretched: i == 0 && mistake == nil && st.sys.detectsStampReads()}
		if difference := st.differs(v); difference != "" {
			if problem := st.diagnose(v, difference); problem != "" {
				return st.sys.remember(*c, problem)
			}
		}
	}
	if mistake == nil {
		st.keep(c, &r)
	}
	return mistake
}

// repeats is how many more times the step that has just been taken should be run.
func (st *Stepper) repeats() int {
	p := &st.sys.protocol
	early := st.verified <= earlySteps
	switch {
	case st.expected.mistake != nil:
		return 1
	case early && (p.vars.MayHoldMaps() || p.messages.MayHoldMaps() || st.fieldsMayHoldMaps()):
		return thorough
	case st.copier.MapEntries > 0:
		// Two keys come in the same order in eleven runs less than once in 200 times.
		// Large maps have more orders, and cost more to copy.
		return min(max(320/st.copier.MapEntries, 2), 10)
	case early:
		return 4
	}
	return 1
}

func spareOf(repeat int) int {
	switch repeat {
	case 1, 2:
		return repeat
	case 3:
		return 256
	}
	return spare
}

// expect sets what [Stepper.differs] compares with.
func (st *Stepper) expect(c *Call, r *Reaction, mistake *Mistake) {
	st.expected.call, st.expected.reaction = *c, *r
	st.expected.mistake = mistake
	if mistake == nil {
		st.expectedKey = r.appendKey(st.expectedKey[:0], nil)
	}
}

// differs runs the expected call again, and says how the outcome differs, if it does.
func (st *Stepper) differs(v variation) string {
	first := &st.expected
	c, want := &first.call, st.expectedKey
	if v.stretched {
		stretched, renumber := st.stretched(first.call, &first.reaction)
		st.stretchedKey = first.reaction.appendKey(st.stretchedKey[:0], renumber)
		c, want = &stretched, st.stretchedKey
	}
	mistake := st.rerun(c, v)
	switch {
	case mistake != nil && first.mistake != nil:
		return ""
	case mistake != nil:
		return "the second time, it " + mistake.Problem
	case first.mistake != nil:
		return "the first time, it " + first.mistake.Problem
	}
	second := st.again.reaction()
	st.key = second.appendKey(st.key[:0], nil)
	if bytes.Equal(st.key, want) {
		return ""
	}
	return describeDifference(first.reaction, second)
}

// diagnose finds which part of a variation made the difference. It returns the
// problem, or "" if the step only reads the numbers of stamps.
func (st *Stepper) diagnose(v variation, difference string) string {
	for range thorough {
		if unvaried := st.differs(variation{}); unvaried != "" {
			return notDeterministic(unvaried)
		}
	}
	if roomy := st.differs(variation{spare: v.spare}); roomy != "" {
		return fmt.Sprintf("depends on the spare capacity of %s, which a copy cannot keep: "+
			"run without any and then with some, %s. Do not use cap, or append to one slice for two "+
			"purposes without slices.Clone", st.sensitiveSlice(v.spare), roomy)
	}
	if !v.stretched {
		return notDeterministic(difference)
	}
	st.sys.stampReads.seen.Store(true)
	return ""
}

// sensitiveSlice names the field whose spare capacity alone makes a difference.
func (st *Stepper) sensitiveSlice(spare int) string {
	p := &st.sys.protocol
	for _, path := range append(p.vars.Paths(), p.messages.Paths()...) {
		if st.differs(variation{spare: spare, spareOnly: path}) != "" {
			return "the field " + path
		}
	}
	return "a slice"
}

func notDeterministic(difference string) string {
	return "is not deterministic: " + difference +
		". A step must not depend on the order of a map, the time, random numbers or a global variable"
}
