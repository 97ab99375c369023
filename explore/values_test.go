package explore

import (
	"errors"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/model"
)

// In each of these tests the protocol's values once made a violation disappear.

// wantError fails unless checking mutex is refused with the given words.
func wantError[S, M any](t *testing.T, p model.Protocol[S, M], words string, options ...Option) {
	t.Helper()
	_, err := Check(t.Context(), p, append(options, Properties("mutex"))...)
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func TestStampsAreFoundInAnyGuise(t *testing.T) {
	type timestamp model.Stamp
	named := stepFunc[timestamp](func(last timestamp, e model.Event[string], out model.Effects[string]) timestamp {
		if e.Kind != model.Request {
			return last
		}
		if e.Stamp.Compare(model.Stamp(last)) > 0 {
			out.Enter()
		}
		return timestamp(e.Stamp)
	})
	everyWay(t, named, "mutex", Violated)
	everyWay(t, named, "deadlock", Holds, Nodes(1), Rounds(model.Unbounded))

	hidden := stepFunc[any](func(_ any, e model.Event[string], _ model.Effects[string]) any { return e.Stamp })
	wantError(t, hidden, "About must say Clocked")
}

func TestADurableTagIsNeverIgnored(t *testing.T) {
	type disk struct {
		Voted bool `dmx:"durable"`
	}
	type misspelt struct {
		Voted bool `dmx:"Durable"`
	}
	wantError(t, stepFunc[*disk](nil), "has no effect")
	wantError(t, stepFunc[struct{ Disks []disk }](nil), "has no effect")
	wantError(t, stepFunc[misspelt](nil), `the only one is dmx:"durable"`)
	wantError(
		t,
		stepFunc[any](func(any, model.Event[string], model.Effects[string]) any { return disk{} }),
		"inside an interface",
	)
}

func TestASentinelErrorStaysItself(t *testing.T) {
	errAsked := errors.New("asked")
	p := stepFunc[error](func(s error, e model.Event[string], out model.Effects[string]) error {
		if e.Kind == model.Request {
			out.Arm("later")
		} else if e.Kind == model.Timer && errors.Is(s, errAsked) {
			out.Enter()
		}
		return errAsked
	})
	everyWay(t, p, "mutex", Violated)
}

func TestACounterThatWrapsIsNotGrowth(t *testing.T) {
	p := stepFunc[int](func(count int, e model.Event[string], out model.Effects[string]) int {
		if e.Kind == model.Request {
			out.Enter()
			count = (count + 1) % 5000
		}
		return count
	})
	everyWay(t, p, "deadlock", Holds, Nodes(1), Rounds(model.Unbounded))
}

func TestNoRuleIsCalledMistake(t *testing.T) {
	rule := model.Rule[int, string]{Name: "mistake", Always: func(model.View[int, string]) bool { return false }}
	wantError(t, chatter(true), "no rule may be called", Rules(rule))
}

func TestARuleThatNeverReturns(t *testing.T) {
	t.Parallel()
	rule := model.Rule[int, string]{
		Name:   "endless",
		Within: func(model.View[int, string]) bool { <-t.Context().Done(); return true },
	}
	wantError(t, chatter(true), "one of the rules never returns", Rules(rule))
}
