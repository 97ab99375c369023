package tracing

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

// ErrAssertionHolds is what [Match] returns for words such as "P1 enters" if that is so. There is no step to take.
var ErrAssertionHolds = errors.New("that has happened, within an earlier step")

// An assertion says how a node last changed its phase. That happens within a step, and is none itself.
type assertion struct {
	shape func() *regexp.Regexp
	holds func(latest system.Turn) bool
}

var assertions = []*assertion{
	{
		pattern(`^NODE +(?:enters?|is +(?:inside|critical))` + theLock + `?` + remark),
		func(t system.Turn) bool { return t.To == model.Critical },
	},
	{
		pattern(`^NODE +gives? +up` + remark),
		func(t system.Turn) bool { return t.From == model.Waiting && t.To == model.Idle },
	},
	{
		pattern(`^NODE +steps? +down` + remark),
		func(t system.Turn) bool { return t.From == model.Critical && t.To == model.Idle },
	},
}

func assertionIn(words string) *assertion {
	for _, a := range assertions {
		if a.shape().MatchString(words) {
			return a
		}
	}
	return nil
}

// check returns nil if the phrase's assertion holds.
func (ph phrase) check(w *system.World) *StepError {
	e := ph.failure()
	e.Assertion, e.Reason = true, ph.ban(w)
	if e.Reason != "" {
		e.Forbidden = true
		return e
	}
	for _, turn := range slices.Backward(w.Turns()) {
		if turn.Node == ph.node && ph.assertion.holds(turn) {
			return nil
		}
		if turn.Node == ph.node {
			break
		}
	}
	e.Reason = fmt.Sprintf("%v is %v", ph.node, w.Local(ph.node).Phase)
	e.offer(w, ph.alternatives(w, false))
	return e
}
